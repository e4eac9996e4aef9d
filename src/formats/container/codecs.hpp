// Decompression of a block whose size is known beforehand, such as a Parquet page or an Arrow buffer.
#pragma once

#include "core/io/buffer_pool.hpp"
#include "formats/container/stream.hpp"

namespace dsverify::container {

enum class Codec { kSnappy, kGzip, kBrotli, kZstd, kLz4Block, kLz4Hadoop, kLz4Frame };

// The libraries count bytes in an int.
constexpr uint64_t kLargestPackedBlock = 2 * kGiB - 1;

// Throws Malformed unless `packed` holds exactly `size` bytes.
Piece unpack(Codec codec, Bytes packed, uint64_t size, io::BufferPool& buffers);

}  // namespace dsverify::container
