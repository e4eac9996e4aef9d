#pragma once

#include <optional>

#include "core/base/bytes.hpp"
#include "dsverify/reason.hpp"

namespace dsverify::sample {

// What a failed download or copy typically leaves in place of data, if `content` starts like it.
std::optional<Reason> impostor(Bytes content);

// Whether such a thing is no data at all, as an archive would be.
bool is_stand_in(Reason what);

// As impostor(), for a file that should be an image. One that has an image's signature is none.
std::optional<Reason> impostor_of_image(Bytes start);
// UTF-8 with no control characters.
bool is_text(Bytes value);

// Files that loaders take for images.
bool has_image_extension(Bytes path);
// The same, or a .hdr or .ras file, whose names other kinds of data have too.
bool may_be_image(Bytes path);
// For such a file, given its start. OpenCV reads too few kinds of Sun raster to be the judge of a .ras file.
bool is_no_image_after_all(Bytes path, Bytes start);

}  // namespace dsverify::sample
