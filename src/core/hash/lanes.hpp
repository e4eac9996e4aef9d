// Feeds messages of any length to a kernel that compresses several streams of blocks in step.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>

#include "core/hash/batch.hpp"

namespace dsverify::hash {

constexpr size_t kSha256Block = 64;

// FIPS 180-4, sections 5.3.3 and 4.2.2.
constexpr std::array<uint32_t, 8> kInitialState = {0x6a09e667, 0xbb67ae85, 0x3c6ef372, 0xa54ff53a,
                                                   0x510e527f, 0x9b05688c, 0x1f83d9ab, 0x5be0cd19};
alignas(16) constexpr std::array<uint32_t, 64> kRoundConstants = {
    0x428a2f98, 0x71374491, 0xb5c0fbcf, 0xe9b5dba5, 0x3956c25b, 0x59f111f1, 0x923f82a4, 0xab1c5ed5,
    0xd807aa98, 0x12835b01, 0x243185be, 0x550c7dc3, 0x72be5d74, 0x80deb1fe, 0x9bdc06a7, 0xc19bf174,
    0xe49b69c1, 0xefbe4786, 0x0fc19dc6, 0x240ca1cc, 0x2de92c6f, 0x4a7484aa, 0x5cb0a9dc, 0x76f988da,
    0x983e5152, 0xa831c66d, 0xb00327c8, 0xbf597fc7, 0xc6e00bf3, 0xd5a79147, 0x06ca6351, 0x14292967,
    0x27b70a85, 0x2e1b2138, 0x4d2c6dfc, 0x53380d13, 0x650a7354, 0x766a0abb, 0x81c2c92e, 0x92722c85,
    0xa2bfe8a1, 0xa81a664b, 0xc24b8b70, 0xc76c51a3, 0xd192e819, 0xd6990624, 0xf40e3585, 0x106aa070,
    0x19a4c116, 0x1e376c08, 0x2748774c, 0x34b0bcb5, 0x391c0cb3, 0x4ed8aa4a, 0x5b9cca4f, 0x682e6ff3,
    0x748f82ee, 0x78a5636f, 0x84c87814, 0x8cc70208, 0x90befffa, 0xa4506ceb, 0xbef9a3f7, 0xc67178f2};

template <size_t N>
struct Lanes {
  alignas(64) std::array<std::array<uint32_t, N>, 8> state{};  // [word][lane]
  std::array<const char*, N> input{};

  void reset(size_t lane) {
    for (size_t word = 0; word < 8; ++word) state[word][lane] = kInitialState[word];
  }
  void read_digest(size_t lane, Sha256& digest) const {
    for (size_t word = 0; word < 8; ++word)
      view(encode(state[word][lane], std::endian::big)).copy(&digest[4 * word], 4);
  }
};

// Each compresses `blocks` blocks from every lane's input into its state.
void compress_avx512(Lanes<16>& lanes, size_t blocks);
void compress_shani(Lanes<2>& lanes, size_t blocks);

// What remains of one lane's message: its whole blocks in place, then a padded copy of the rest.
class LaneFeed {
 public:
  void start(const Job& job) {
    const size_t size = job.message.size();
    const size_t rest = size % kSha256Block;
    const size_t padded = round_up(rest + 1 + sizeof(uint64_t), kSha256Block);
    job.message.copy(padding_.data(), rest, size - rest);
    std::fill(padding_.data() + rest, padding_.data() + padded, '\0');
    padding_[rest] = '\x80';
    view(encode(uint64_t{size} * 8, std::endian::big))
        .copy(&padding_[padded - sizeof(uint64_t)], sizeof(uint64_t));
    digest_ = job.digest;
    current_ = job.message.substr(0, size - rest);
    tail_ = {padding_.data(), padded};
    consume(0);
  }

  void consume(size_t bytes) {
    current_.remove_prefix(bytes);
    if (current_.empty()) std::swap(current_, tail_);
  }

  // Empty once the message is finished.
  Bytes current() const { return current_; }
  Sha256& digest() const { return *digest_; }

 private:
  Bytes current_;
  Bytes tail_;
  Sha256* digest_ = nullptr;
  std::array<char, 2 * kSha256Block> padding_{};
};

// Puts long messages first, so that short ones fill the gaps they leave. One that would run on
// alone, long after the other lanes ran dry, is hashed here instead. Returns the remaining jobs.
inline std::span<Job> balance(std::span<Job> jobs, size_t lanes) {
  const auto short_ones =
      std::partition(jobs.begin(), jobs.end(), [](const Job& job) { return job.message.size() > 4 * kKiB; });
  std::sort(jobs.begin(), short_ones,
            [](const Job& a, const Job& b) { return a.message.size() > b.message.size(); });
  uint64_t total = 0;
  for (const Job& job : jobs) total += job.message.size();
  while (!jobs.empty() && jobs.front().message.size() * lanes >= 2 * total) {
    *jobs.front().digest = sha256(jobs.front().message);
    total -= jobs.front().message.size();
    jobs = jobs.subspan(1);
  }
  return jobs;
}

template <size_t N, void (*compress)(Lanes<N>&, size_t)>
void run_in_lanes(std::span<Job> jobs) {
  jobs = balance(jobs, N);
  Lanes<N> lanes;
  std::array<LaneFeed, N> feeds;
  for (auto waiting = jobs.begin();;) {
    Bytes shortest;
    for (size_t lane = 0; lane < N; ++lane) {
      if (feeds[lane].current().empty() && waiting != jobs.end()) {
        feeds[lane].start(*waiting++);
        lanes.reset(lane);
      }
      const Bytes input = feeds[lane].current();
      if (!input.empty() && (shortest.empty() || input.size() < shortest.size())) shortest = input;
    }
    if (shortest.empty()) return;
    // An idle lane repeats another's input, and its result is dropped.
    for (size_t lane = 0; lane < N; ++lane) {
      lanes.input[lane] = (feeds[lane].current().empty() ? shortest : feeds[lane].current()).data();
    }
    compress(lanes, shortest.size() / kSha256Block);
    for (size_t lane = 0; lane < N; ++lane) {
      if (feeds[lane].current().empty()) continue;
      feeds[lane].consume(shortest.size());
      if (feeds[lane].current().empty()) lanes.read_digest(lane, feeds[lane].digest());
    }
  }
}

}  // namespace dsverify::hash
