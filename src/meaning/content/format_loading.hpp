// Clips, volumes and files of arrays, which their formats load from a source of any size.
#pragma once

#include "formats/container/format.hpp"
#include "meaning/content/decoding.hpp"

namespace dsverify::content {

struct FormatLoaded {
  Notes notes{};
  bool is_decoded = false;  // and not only walked
};

// For a file or a member. It counts the samples in `loaded`, and shows them to the observers.
FormatLoaded load_by_format(Decoding& decoding, const container::Format& format, const Location& location,
                            const io::Source& source, verify::Loaded& loaded);

}  // namespace dsverify::content
