#pragma once

#include <cstdint>
#include <unordered_map>
#include <vector>

#include "formats/container/lmdb/fault.hpp"

namespace dsverify::lmdb {

// The pages that trees and free lists own. Memory follows the pages claimed, not what a damaged
// meta says there are.
class PageSet {
 public:
  void claim(uint64_t first, uint64_t count);

  uint64_t size() const { return size_; }
  bool contains(uint64_t page) const;
  // One for each repeated claim.
  const Faults& conflicts() const { return conflicts_; }

 private:
  std::unordered_map<uint64_t, std::vector<uint64_t>> regions_;
  uint64_t size_ = 0;
  Faults conflicts_;
};

}  // namespace dsverify::lmdb
