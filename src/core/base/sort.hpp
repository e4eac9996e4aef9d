#pragma once

#include <algorithm>
#include <array>
#include <numeric>
#include <span>
#include <vector>

#include "core/base/slices.hpp"

namespace dsverify::parallel {

// As std::sort. The items are dealt into buckets in place, and the buckets are sorted side by side. The
// result does not depend on the number of threads.
template <class T, class Less>
void sort(std::span<T> items, Less less) {
  constexpr size_t kBuckets = 256;
  constexpr size_t kSamplesPerBucket = 8;
  if (items.size() < kBuckets * 64) return std::sort(items.begin(), items.end(), less);

  std::vector<const T*> samples(kBuckets * kSamplesPerBucket);
  for (size_t i = 0; i < samples.size(); ++i) samples[i] = &items[i * items.size() / samples.size()];
  const auto less_at = [&](const T* a, const T* b) { return less(*a, *b); };
  std::sort(samples.begin(), samples.end(), less_at);
  std::array<const T*, kBuckets - 1> bounds{};
  for (size_t i = 0; i < bounds.size(); ++i) bounds[i] = samples[(i + 1) * kSamplesPerBucket];

  std::vector<uint8_t> buckets(items.size());
  for_each_slice(items.size(), [&](size_t begin, size_t end) {
    for (size_t i = begin; i < end; ++i)
      buckets[i] = static_cast<uint8_t>(std::upper_bound(bounds.begin(), bounds.end(), &items[i], less_at) -
                                        bounds.begin());
  });

  std::array<size_t, kBuckets + 1> starts{};
  for (const uint8_t bucket : buckets) ++starts[bucket + 1U];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  std::array<size_t, kBuckets + 1> unfilled = starts;
  for (size_t bucket = 0; bucket < kBuckets; ++bucket) {
    while (unfilled[bucket] < starts[bucket + 1]) {
      const size_t from = unfilled[bucket];
      const size_t to = unfilled[buckets[from]]++;
      std::swap(items[from], items[to]);
      std::swap(buckets[from], buckets[to]);
    }
  }
  for_each_index(kBuckets, [&](size_t bucket) {
    const std::span<T> some = items.subspan(starts[bucket], starts[bucket + 1] - starts[bucket]);
    std::sort(some.begin(), some.end(), less);
  });
}

}  // namespace dsverify::parallel
