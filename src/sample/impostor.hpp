#pragma once

#include <optional>

#include "base/bytes.hpp"
#include "dsverify/reason.hpp"

namespace dsverify::sample {

// What a failed download or copy typically leaves in place of data, if `content` starts like it.
std::optional<Reason> impostor(Bytes content);

// Files that loaders take for images.
bool has_image_extension(Bytes path);

}  // namespace dsverify::sample
