// Corrects an index of tar shards that have lost samples.
#pragma once

#include <functional>

#include "meaning/conventions/shards/shard_index.hpp"

namespace dsverify::conventions {

struct ShrunkShard {
  uint64_t samples_lost = 0;
  uint64_t size = 0;
  std::function<std::string()> md5{};  // in hex
};

// By their paths from the index's folder.
using ShrunkShards = std::map<std::string, ShrunkShard>;

// Null if the index says nothing of them.
std::optional<std::string> corrected_shard_index(ShardIndexKind kind, Bytes name, Bytes content,
                                                 const ShrunkShards& shards);

}  // namespace dsverify::conventions
