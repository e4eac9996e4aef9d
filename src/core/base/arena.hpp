#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "core/base/bytes.hpp"

namespace dsverify {

// Keeps many short names for as long as it lives, moved or not. A string each would take twice the memory.
class Arena {
 public:
  Arena() = default;
  Arena(Arena&&) = default;
  Arena& operator=(Arena&&) = default;
  ~Arena() = default;

  Bytes keep(Bytes name) {
    if (blocks_.empty() || blocks_.back().size() + name.size() >= blocks_.back().capacity())
      blocks_.emplace_back().reserve(
          std::max<size_t>(name.size() + 1, blocks_.size() < 16 ? 4 * kKiB : 64 * kKiB));
    const Bytes block = blocks_.back().append(name);
    return block.substr(block.size() - name.size());
  }

  void take_over(Arena other) { std::ranges::move(other.blocks_, std::back_inserter(blocks_)); }

 private:
  std::vector<std::string> blocks_;
};

}  // namespace dsverify
