#include "formats/container/codecs.hpp"

#include <brotli/decode.h>
#include <lz4.h>
#include <lz4frame.h>
#include <snappy-c.h>
#include <zstd.h>

#include <span>

#include "formats/container/decompress.hpp"
#include "formats/container/ranges.hpp"

namespace dsverify::container {
namespace {

// Each of these says whether `packed` is sound and fills `room` exactly.
using Room = std::span<char>;

bool unpack_snappy(Bytes packed, Room room) {
  size_t size = room.size();
  return snappy_uncompress(packed.data(), packed.size(), room.data(), &size) == SNAPPY_OK &&
         size == room.size();
}

// Writers use gzip or zlib framing, and some several members.
bool unpack_gzip(Bytes packed, Room room) {
  HeldStream source({packed});
  const std::unique_ptr<Stream> plain =
      starts_as_compressed(packed) ? decompressed(source) : unzlibbed(source);
  for (Piece piece; !(piece = plain->take_some(room.size())).bytes.empty();)
    room = room.subspan(piece.bytes.copy(room.data(), room.size()));
  return room.empty() && plain->take_some(1).bytes.empty() && plain->ending().kind == Ending::Kind::kWhole;
}

bool unpack_brotli(Bytes packed, Room room) {
  size_t size = room.size();
  return BrotliDecoderDecompress(packed.size(), reinterpret_cast<const uint8_t*>(packed.data()), &size,
                                 reinterpret_cast<uint8_t*>(room.data())) == BROTLI_DECODER_RESULT_SUCCESS &&
         size == room.size();
}

bool unpack_lz4_block(Bytes packed, Room room) {
  const auto size = static_cast<int>(room.size());
  return LZ4_decompress_safe(packed.data(), room.data(), static_cast<int>(packed.size()), size) == size;
}

// Hadoop puts both sizes before each block.
bool unpack_lz4_hadoop(Bytes packed, Room room) {
  constexpr size_t kSizes = 8;
  while (packed.size() >= kSizes) {
    const auto size = load<uint32_t>(packed, 0, std::endian::big);
    const auto packed_size = load<uint32_t>(packed, 4, std::endian::big);
    packed.remove_prefix(kSizes);
    if (size > room.size() || packed_size > packed.size() ||
        !unpack_lz4_block(packed.substr(0, packed_size), room.first(size)))
      return false;
    packed.remove_prefix(packed_size);
    room = room.subspan(size);
  }
  return packed.empty() && room.empty();
}

bool unpack_lz4_frame(Bytes packed, Room room) {
  LZ4F_dctx* created = nullptr;
  if (LZ4F_isError(LZ4F_createDecompressionContext(&created, LZ4F_VERSION)) != 0) throw std::bad_alloc();
  const std::unique_ptr<LZ4F_dctx, decltype(&LZ4F_freeDecompressionContext)> context(
      created, LZ4F_freeDecompressionContext);
  size_t size = room.size();
  size_t used = packed.size();
  return LZ4F_decompress(context.get(), room.data(), &size, packed.data(), &used, nullptr) == 0 &&
         size == room.size() && used == packed.size();
}

bool unpack_into(Codec codec, Bytes packed, Room room) {
  switch (codec) {
    case Codec::kSnappy: return unpack_snappy(packed, room);
    case Codec::kGzip: return unpack_gzip(packed, room);
    case Codec::kBrotli: return unpack_brotli(packed, room);
    case Codec::kZstd:
      return ZSTD_decompress(room.data(), room.size(), packed.data(), packed.size()) == room.size();
    case Codec::kLz4Block: return unpack_lz4_block(packed, room);
    // Old versions of Arrow wrote a bare block under this name.
    case Codec::kLz4Hadoop: return unpack_lz4_hadoop(packed, room) || unpack_lz4_block(packed, room);
    case Codec::kLz4Frame: return unpack_lz4_frame(packed, room);
  }
  return false;
}

}  // namespace

Piece unpack(Codec codec, Bytes packed, uint64_t size, io::BufferPool& buffers) {
  require(size <= kLargestPackedBlock && packed.size() <= kLargestPackedBlock,
          "a compressed block is past the limit of 2 GiB");
  const auto buffer = std::make_shared<io::BufferPool::Lease>(buffers, size);
  require(unpack_into(codec, packed, buffer->span()), "a compressed block is corrupt");
  return {{buffer->span().data(), size}, buffer};
}

}  // namespace dsverify::container
