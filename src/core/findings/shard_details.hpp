// What a shard hands to merge(), so that together the shards can say what one check would.
#pragma once

#include "core/findings/states.hpp"

namespace dsverify {

// An index's count of the samples in several containers, which no one shard may have read all of.
struct PromisedTotal {
  std::string index;
  uint64_t samples = 0;
  std::vector<std::string> containers{};
};

// Null if they are equal.
std::optional<Finding> compare_sample_counts(const std::string& index, const std::string& path,
                                             uint64_t promised, uint64_t found);

// Its findings are not yet in words.
struct ShardDetails {
  // Those of the inventory, as a report would show them. They are the same in every shard.
  std::vector<Finding> common_findings{};
  // Those about files that only this shard reads, likewise.
  std::vector<Finding> own_findings{};
  // Every one that another shard may have made too, however many.
  std::vector<Finding> shared_findings{};

  States common_files{};
  States own_files{};
  std::vector<Account> shared_files{};
  std::vector<PromisedTotal> totals{};
  bool strict = false;
  bool wants_labels = false;
  bool saw_labels = false;
};

}  // namespace dsverify
