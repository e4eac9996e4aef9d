// What the name of a shard says about its family.
#pragma once

#include <optional>
#include <string>

#include "core/base/bytes.hpp"

namespace dsverify::sample {

// Equal for two paths in one folder whose names differ only in their numbers or a trailing hash.
std::string pattern_of_shard(Bytes path);

// train-00003.tar, or train-00003-of-01024.tar with or without a hash.
struct NumberedShard {
  // Null if its name has no number.
  static std::optional<NumberedShard> parse(Bytes path);

  // The path of another of its family. A hash becomes '*'.
  std::string path_of(uint64_t other) const;
  // TensorFlow and Beam end a shard's name with a count of five or more digits, whatever its format.
  bool ends_in_count() const;

  std::string before;
  std::string after;
  uint64_t number = 0;
  size_t digits = 0;
  std::optional<uint64_t> count{};  // of the whole family
};

}  // namespace dsverify::sample
