#pragma once

#include "formats/container/stream.hpp"

namespace dsverify::container {

// So many bytes tell any of these.
constexpr size_t kLongestMagic = 10;

bool starts_as_gzip(Bytes start);
bool starts_as_zstd(Bytes start);
bool starts_as_xz(Bytes start);
bool starts_as_bzip2(Bytes start);
// As any of them does.
bool starts_as_compressed(Bytes start);

// What all of `source` holds, if it starts as compressed; otherwise null. Several members or
// frames are one stream, and each is held to its checksum.
std::unique_ptr<Stream> decompressed(Stream& source);

// The same for a source that is known to be gzip, a zlib stream, or a bare deflate stream.
std::unique_ptr<Stream> gunzipped(Stream& source);
std::unique_ptr<Stream> unzlibbed(Stream& source);
std::unique_ptr<Stream> inflated(Stream& source);

// Up to `size` bytes of what a compressed stream holds, from as much of its start as is given.
std::string decompressed_start(Bytes start, size_t size);

}  // namespace dsverify::container
