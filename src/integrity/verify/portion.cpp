#include "integrity/verify/portion.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/hash/extent.hpp"

namespace dsverify::verify {
namespace {

// Opening a file costs about as much as reading this.
constexpr uint64_t kCostOfOpening = 32 * kKiB;

uint64_t scrambled(uint64_t a, uint64_t b, Bytes name = {}) {
  std::string text(name);
  append(text, a);
  append(text, b);
  return load<uint64_t>(view(hash::xxh128(text)), 0);
}

std::vector<bool> draw(size_t count, double percent, uint64_t salt) {
  std::vector<std::pair<uint64_t, size_t>> lots(count);
  for (size_t i = 0; i < count; ++i) lots[i] = {scrambled(salt, i), i};
  // Rounded up, but not for the error in a share such as 0.1%.
  const auto drawn = static_cast<size_t>(std::ceil(static_cast<double>(count) * percent / 100 * (1 - 1e-12)));
  std::nth_element(lots.begin(), lots.begin() + static_cast<ptrdiff_t>(drawn), lots.end());
  std::vector<bool> chosen(count);
  for (size_t i = 0; i < drawn; ++i) chosen[lots[i].second] = true;
  return chosen;
}

}  // namespace

std::vector<bool> Portion::choose(Bytes name, std::span<const uint64_t> weights) const {
  std::vector<bool> chosen =
      sample_ ? draw(weights.size(), *sample_, scrambled(seed_, 0, name)) : std::vector(weights.size(), true);
  if (!shard_) return chosen;
  // The shards take turns at being first, so that many short files are spread over all.
  const uint64_t place = (shard_->index + scrambled(0, 0, name) % shard_->count) % shard_->count;
  uint64_t total = 0;
  for (size_t i = 0; i < weights.size(); ++i) total += chosen[i] ? weights[i] : 0;
  const uint64_t share = std::max<uint64_t>(1, divide_up(total, shard_->count));
  uint64_t before = 0;
  for (size_t i = 0; i < weights.size(); ++i) {
    if (!chosen[i]) continue;
    chosen[i] = before / share == place;
    before += weights[i];
  }
  return chosen;
}

std::vector<bool> Portion::extents_of(Bytes path, uint64_t length) const {
  return choose(path, std::vector(hash::extent_count(length), hash::kExtentSize));
}

std::vector<bool> Portion::files(Bytes group, std::span<const uint64_t> sizes) const {
  std::vector<uint64_t> weights(sizes.begin(), sizes.end());
  for (uint64_t& weight : weights) weight += kCostOfOpening;
  return choose(group, weights);
}

uint64_t size_of_ours(const std::vector<bool>& extents) {
  return static_cast<uint64_t>(std::count(extents.begin(), extents.end(), true)) * hash::kExtentSize;
}

}  // namespace dsverify::verify
