// A compressed file that holds no other format. It is read to its end, where its checksum is.
#pragma once

#include "formats/container/format.hpp"

namespace dsverify::compressed {

extern const container::Format kGzip;
extern const container::Format kZstd;
extern const container::Format kXz;
extern const container::Format kBzip2;

}  // namespace dsverify::compressed
