// The part of a dataset that --sample and --shard leave to this run. Every run over the same files
// with the same options divides them alike.
#pragma once

#include <span>
#include <vector>

#include "core/base/bytes.hpp"
#include "dsverify/options.hpp"

namespace dsverify::verify {

class Portion {
 public:
  Portion() = default;
  // A sample has its seed by now.
  explicit Portion(const CheckOptions& options)
      : sample_(options.sample), seed_(options.seed.value_or(0)), shard_(options.shard) {}

  bool whole() const { return !sample_ && !shard_; }
  // Whether the others are checked too, for `merge`.
  bool is_shard() const { return shard_ && !sample_; }
  // How many such portions make the whole.
  double parts() const {
    return 100 / sample_.value_or(100) * static_cast<double>(shard_.value_or(Shard{}).count);
  }
  // For each extent of a file, whether it is ours. A shard's are consecutive.
  std::vector<bool> extents_of(Bytes path, uint64_t length) const;
  // The same for a group of files that are read whole, given their sizes in order of path.
  std::vector<bool> files(Bytes group, std::span<const uint64_t> sizes) const;

 private:
  std::vector<bool> choose(Bytes name, std::span<const uint64_t> weights) const;

  std::optional<double> sample_;
  uint64_t seed_ = 0;
  std::optional<Shard> shard_;
};

// In bytes, counting whole extents.
uint64_t size_of_ours(const std::vector<bool>& extents);

}  // namespace dsverify::verify
