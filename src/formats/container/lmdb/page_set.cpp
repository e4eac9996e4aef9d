#include "formats/container/lmdb/page_set.hpp"

#include <algorithm>
#include <bit>

namespace dsverify::lmdb {

namespace {

constexpr uint64_t kBits = 64;
constexpr uint64_t kWordsPerRegion = 64;

}  // namespace

void PageSet::claim(uint64_t first, uint64_t count) {
  for (const uint64_t end = first + count; first < end;) {
    const uint64_t index = first / kBits;
    const uint64_t span = std::min(end - first, kBits - first % kBits);
    const uint64_t mask = ~uint64_t{0} >> (kBits - span) << (first % kBits);
    uint64_t& word =
        regions_.try_emplace(index / kWordsPerRegion, kWordsPerRegion).first->second[index % kWordsPerRegion];
    if (const uint64_t again = word & mask; again != 0) {
      const uint64_t page = index * kBits + static_cast<uint64_t>(std::countr_zero(again));
      conflicts_.add(Faults{static_cast<uint64_t>(std::popcount(again)), {page, "a page has one owner"}});
    }
    size_ += static_cast<uint64_t>(std::popcount(mask & ~word));
    word |= mask;
    first += span;
  }
}

bool PageSet::contains(uint64_t page) const {
  const auto region = regions_.find(page / kBits / kWordsPerRegion);
  return region != regions_.end() &&
         (region->second[page / kBits % kWordsPerRegion] >> page % kBits & 1) != 0;
}

}  // namespace dsverify::lmdb
