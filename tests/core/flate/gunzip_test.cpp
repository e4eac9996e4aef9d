// Loaders inflate with zlib, so it is the judge of our faster reader.
#include <gtest/gtest.h>
#include <zlib.h>

#include <random>

#include "core/base/parallel.hpp"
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
  bool is_read_to_end() const override { return true; }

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

TEST(Leaps, AgreeWithZlibOnSoundStreamsAndDamagedOnes) {
  unsigned joined = 0;
  const unsigned seeds = 40 * rounds();
  for (unsigned seed = 0; seed < seeds; ++seed) {
    std::mt19937 random(seed);
    std::string stream = random_deflate_stream(random, 300 * kKiB);
    const size_t piece_size = 1 + stream.size() / (2 + random() % 20);
    const Comparison sound = leaps_agree(stream, piece_size);
    ASSERT_TRUE(sound.agrees) << seed;
    joined += sound.judged_fast ? 1 : 0;
    char& damaged = stream[random() % stream.size()];
    damaged = static_cast<char>(damaged ^ 1 << random() % 8);
    ASSERT_TRUE(leaps_agree(stream, piece_size).agrees) << seed;
  }
  EXPECT_GT(joined, seeds / 3);
}

// Deflate stores what is deflated already, so a guess finds blocks that belong to the inner stream.
TEST(Leaps, AStreamWithinAStreamMisleadsOnlyTheGuess) {
  const std::string inner = deflated(to_hex(noise("inner", 200 * kKiB)), true);
  std::string outer;
  for (size_t at = 0; at < inner.size(); at += UINT16_MAX) {
    const Bytes block = Bytes(inner).substr(at, UINT16_MAX);
    outer += static_cast<char>(at + block.size() == inner.size() ? 1 : 0);
    append(outer, static_cast<uint16_t>(block.size()));
    append(outer, static_cast<uint16_t>(~block.size()));
    outer += block;
  }
  const Comparison result = leaps_agree(outer, 30 * kKiB);
  EXPECT_TRUE(result.agrees && result.judged_fast);
}

TEST(Gunzip, ManyThreadsGiveWhatOneDoes) {
  struct Outcome {
    std::string bytes{};
    container::Ending::Kind ending{};
    uint64_t furthest_ahead = 0;
  };
  const auto read = [](Bytes packed, unsigned threads) {
    Outcome outcome;
    parallel::with_threads({threads, threads}, [&] {
      Trickle source(packed, 300'001);
      const std::unique_ptr<container::Stream> plain = container::gunzipped(source);
      for (uint64_t before = 0; !plain->peek(1).empty(); before = source.position()) {
        outcome.furthest_ahead = std::max(outcome.furthest_ahead, source.position() - before);
        outcome.bytes += plain->take_some(UINT64_MAX).bytes;
      }
      outcome.ending = plain->ending().kind;
    });
    return outcome;
  };
  // Its matches reach back from end to end, so no thread knows its bytes before the others are done.
  std::string content = noise("start", 20 * kKiB);
  for (const std::string fresh = noise("rest", 3 * kMiB); content.size() < 2 * fresh.size();)
    content += content.substr(content.size() - 20'000, 500) + fresh.substr(content.size() / 2, 500);
  const std::string member = deflated(content, true);
  std::string damaged = member;
  damaged.replace(2 * kMiB, 40 * kKiB, 40 * kKiB, '\xFF');

  const Outcome whole = read(member + member, 8);
  EXPECT_TRUE(whole.bytes == content + content && whole.ending == container::Ending::Kind::kWhole);
  EXPECT_GT(whole.furthest_ahead, read(member, 1).furthest_ahead);
  for (const Bytes packed : {Bytes(damaged), Bytes(member).substr(0, 2 * kMiB)}) {
    const Outcome alone = read(packed, 1);
    const Outcome together = read(packed, 8);
    EXPECT_NE(alone.ending, container::Ending::Kind::kWhole);
    EXPECT_TRUE(together.bytes == alone.bytes && together.ending == alone.ending);
  }
}

}  // namespace
}  // namespace dsverify::test
