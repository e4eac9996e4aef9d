#include "formats/manifest/wire.hpp"

#include <zstd.h>

#include <algorithm>

namespace dsverify::manifest {

void Encoder::text_after(std::string& previous, Bytes bytes) {
  const auto shared = static_cast<size_t>(
      std::mismatch(bytes.begin(), bytes.end(), previous.begin(), previous.end()).first - bytes.begin());
  number(shared);
  text(bytes.substr(shared));
  previous = bytes;
}

uint64_t Decoder::varint() {
  uint64_t value = 0;
  for (unsigned shift = 0; shift < 64; shift += 7) {
    const auto byte = static_cast<uint8_t>(take(1)[0]);
    value |= uint64_t{byte & 0x7FU} << shift;
    if (byte < 0x80) return value;
  }
  throw Damaged("a number is too long");
}

Bytes Decoder::take(uint64_t size) {
  if (size > rest_.size()) throw Damaged("a block ends too soon");
  const Bytes taken = rest_.substr(0, size);
  rest_.remove_prefix(size);
  return taken;
}

const std::string& Decoder::update(std::string& previous) {
  const uint64_t shared = varint();
  if (shared > previous.size()) throw Damaged("a name shares more than its predecessor has");
  previous.resize(shared);
  return previous += take(varint());
}

void require_checksum(const Block& block, Bytes bytes) {
  if (hash::xxh128(bytes) != block.checksum)
    throw Damaged("the block at byte " + std::to_string(block.offset) + " fails its checksum");
}

std::string compress(Bytes bytes) {
  if (bytes.size() > kMaxBlockSize) throw std::length_error("a part of the manifest would exceed 1 GiB");
  std::string frame(ZSTD_compressBound(bytes.size()), '\0');
  const size_t size = ZSTD_compress(frame.data(), frame.size(), bytes.data(), bytes.size(), 3);
  // With room for the worst case, only memory can be lacking.
  if (ZSTD_isError(size) != 0) throw std::bad_alloc();
  frame.resize(size);
  return frame;
}

std::string decompress(Bytes frame) {
  const uint64_t size = ZSTD_getFrameContentSize(frame.data(), frame.size());
  if (size > kMaxBlockSize) throw Damaged("a compressed block has no valid size");
  std::string bytes(size, '\0');
  if (ZSTD_decompress(bytes.data(), bytes.size(), frame.data(), frame.size()) != size) {
    throw Damaged("a block does not decompress");
  }
  return bytes;
}

}  // namespace dsverify::manifest
