// The 32-bit checksums of containers, through ISA-L. Each continues from `sum`, which is zero at the start.
#pragma once

#include "core/base/bytes.hpp"

namespace dsverify::hash {

// As in zip, gzip and Parquet.
uint32_t crc32(uint32_t sum, Bytes bytes);
// Castagnoli's, as in TFRecord.
uint32_t crc32c(uint32_t sum, Bytes bytes);
// As in zlib. This one starts from one.
uint32_t adler32(uint32_t sum, Bytes bytes);

}  // namespace dsverify::hash
