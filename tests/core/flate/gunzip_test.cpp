// Loaders inflate with zlib, so it is the judge of our faster reader.
#include <gtest/gtest.h>
#include <zlib.h>

#include <random>

#include "formats/container/decompress.hpp"
#include "fuzz/judges.hpp"
#include "support/files.hpp"
#include "support/outcome.hpp"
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

// Without its header and checksum, which would hide most disagreements.
std::string random_deflate_stream(std::mt19937& random, size_t most) {
  std::string content;
  for (const size_t size = random() % most; content.size() < size;) {
    const size_t length = 1 + random() % (most / 4);
    const size_t kinds = size_t{1} << random() % 9;
    for (size_t i = 0; i < length; ++i) content += static_cast<char>(random() % kinds);
  }
  z_stream state{};
  deflateInit2(&state, static_cast<int>(random() % 7), Z_DEFLATED, -MAX_WBITS,
               static_cast<int>(1 + random() % 9), static_cast<int>(random() % (Z_FIXED + 1)));
  std::string stream(2 * content.size() + 99, '\0');
  state.next_in = reinterpret_cast<Bytef*>(content.data());
  state.avail_in = static_cast<uInt>(content.size());
  state.next_out = reinterpret_cast<Bytef*>(stream.data());
  state.avail_out = static_cast<uInt>(stream.size());
  deflate(&state, Z_FINISH);
  stream.resize(state.total_out);
  deflateEnd(&state);
  return stream;
}

TEST(Inflater, AgreesWithZlibOnStreamsLongerThanItsBuffer) {
  for (unsigned seed = 0; seed < 12; ++seed) {
    std::mt19937 random(seed);
    const std::string stream = random_deflate_stream(random, 600 * kKiB) + "what follows";
    for (const size_t piece_size : {size_t{13}, size_t{5000}, stream.size()})
      ASSERT_EQ(inflaters_agree(stream, piece_size), true) << seed << " " << piece_size;
  }
}

TEST(Inflater, AgreesWithZlibOnEveryCutAndEveryBitOfABlocksStart) {
  for (unsigned seed = 0; seed < 16 * rounds(); ++seed) {
    std::mt19937 random(seed);
    const std::string whole = random_deflate_stream(random, 600);
    for (size_t bit = 0; bit < 8 * std::min<size_t>(whole.size(), 60); ++bit) {
      std::string damaged = whole;
      damaged[bit / 8] = static_cast<char>(damaged[bit / 8] ^ 1 << bit % 8);
      const size_t piece_size = bit % 2 == 0 ? whole.size() : 1 + random() % 20;
      ASSERT_NE(inflaters_agree(damaged, piece_size), false) << seed << " " << bit;
      ASSERT_EQ(inflaters_agree(whole.substr(0, bit % whole.size()), piece_size), std::nullopt)
          << seed << " " << bit;
    }
  }
}

}  // namespace
}  // namespace dsverify::test
