#pragma once

#include "container/stream.hpp"

namespace dsverify::container {

bool starts_as_compressed(Bytes start);

// What all of `source` holds, if it starts as gzip or zstd does; otherwise null. Several gzip members or
// zstd frames are one stream, and each is held to its checksum.
std::unique_ptr<Stream> decompressed(Stream& source);

}  // namespace dsverify::container
