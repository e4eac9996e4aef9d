#pragma once

#include "formats/container/sequence.hpp"

namespace dsverify::recordio {

// Locates the records, and holds them to the index beside the file.
std::unique_ptr<container::Locator> new_locator(container::Stream& stream, const io::Source& file);

}  // namespace dsverify::recordio
