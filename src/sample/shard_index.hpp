// The files in which writers say what shards they made.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/bytes.hpp"

namespace dsverify::sample {

struct ShardIndex {
  struct Shard {
    std::string name;  // relative to the index's folder
    std::optional<uint64_t> samples{};
    std::optional<uint64_t> size{};
    std::string md5{};  // in hex
  };
  // Shards that are downloaded together, or left out together.
  struct Split {
    std::string name;
    std::vector<Shard> shards{};
    std::optional<uint64_t> samples{};  // in all of them
  };

  std::vector<Split> splits{};
};

enum class ShardIndexKind {
  kStats,   // img2dataset's 00000_stats.json, for one shard
  kSizes,   // open_clip's sizes.json
  kLength,  // open_clip's __len__, for every shard in its folder, which it does not name
  kInfo,    // timm's _info.json
  kWids,    // a JSON file of any name with a "shardlist"
};

// What a file with this name may be.
std::optional<ShardIndexKind> shard_index_kind(Bytes name);
// Whether a JSON file that starts like this is wids's.
bool starts_as_wids_index(Bytes start);

// Null if it does not parse. It has no splits if it is sound, and about something else.
std::optional<ShardIndex> read_shard_index(ShardIndexKind kind, Bytes name, Bytes content);

}  // namespace dsverify::sample
