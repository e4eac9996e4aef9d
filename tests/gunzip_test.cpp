// Loaders inflate with zlib, so it is the judge of our faster reader.
#include <gtest/gtest.h>
#include <zlib.h>

#include "container/decompress.hpp"
#include "support/files.hpp"
#include "support/samples.hpp"

namespace dsverify::test {
namespace {

class Trickle final : public container::Stream {
 public:
  Trickle(Bytes bytes, size_t piece_size) : Stream({}), rest_(bytes), piece_size_(piece_size) {}
  container::Ending ending() const override { return {}; }

 private:
  container::Piece produce(uint64_t /*wanted*/) override {
    const Bytes piece = rest_.substr(0, piece_size_);
    rest_.remove_prefix(piece.size());
    return {piece};
  }

  Bytes rest_;
  size_t piece_size_;
};

std::optional<std::string> gunzipped(Bytes packed, size_t piece_size) {
  Trickle source(packed, piece_size);
  const std::unique_ptr<container::Stream> plain = container::decompressed(source);
  if (!plain) return std::nullopt;
  std::string bytes(plain->take(kMiB).bytes);
  if (plain->ending().kind != container::Ending::Kind::kWhole) return std::nullopt;
  return bytes;
}

std::optional<std::string> gunzipped_by_zlib(std::string packed) {
  std::string plain(64 * kKiB, '\0');
  z_stream state{};
  inflateInit2(&state, 16 + MAX_WBITS);
  state.next_in = reinterpret_cast<Bytef*>(packed.data());
  state.avail_in = static_cast<uInt>(packed.size());
  state.next_out = reinterpret_cast<Bytef*>(plain.data());
  state.avail_out = static_cast<uInt>(plain.size());
  int status = inflate(&state, Z_FINISH);
  while (status == Z_STREAM_END && state.avail_in != 0 && inflateReset(&state) == Z_OK)
    status = inflate(&state, Z_FINISH);
  plain.resize(plain.size() - state.avail_out);
  inflateEnd(&state);
  return status == Z_STREAM_END ? std::optional(plain) : std::nullopt;
}

// The second has extra bytes, a name, a comment and a checksum in its header.
std::string three_members(Bytes content) {
  const std::string member = deflated(content, true);
  std::string header = member.substr(0, 10) + std::string("\3\0abcname\0comment\0", 18);
  header[3] = 0x1E;
  append(header,
         static_cast<uint16_t>(crc32_z(0, reinterpret_cast<const Bytef*>(header.data()), header.size())));
  return member + header + member.substr(10) + deflated("", true);
}

TEST(Gunzip, PiecesMayEndAnywhere) {
  const std::string content = to_hex(noise("", 100));
  const std::string packed = three_members(content) + three_members("") + std::string(7, '\0');
  for (size_t piece_size = 1; piece_size <= packed.size(); ++piece_size)
    ASSERT_EQ(gunzipped(packed, piece_size), content + content) << piece_size;
}

TEST(Gunzip, AgreesWithZlibOnEveryCutAndEveryBit) {
  const std::string whole = three_members(to_hex(noise("", 100)));
  for (size_t at = 0; at < whole.size(); ++at) {
    ASSERT_EQ(gunzipped(whole.substr(0, at), 4096), gunzipped_by_zlib(whole.substr(0, at))) << at;
    for (int bit = 0; bit < 8; ++bit) {
      std::string damaged = whole;
      damaged[at] = static_cast<char>(damaged[at] ^ 1 << bit);
      ASSERT_EQ(gunzipped(damaged, 4096), gunzipped_by_zlib(damaged)) << at << " " << bit;
    }
  }
}

}  // namespace
}  // namespace dsverify::test
