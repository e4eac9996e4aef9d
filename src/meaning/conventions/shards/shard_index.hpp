// The files in which writers say what shards they made.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/base/bytes.hpp"

namespace dsverify::conventions {

struct ShardIndex {
  struct Shard {
    std::string name;  // relative to the index's folder
    std::optional<uint64_t> samples{};
    std::optional<uint64_t> size{};
    std::map<std::string, std::string> hashes{};  // in hex, by the algorithm's name
    // The same shard in another form. One of the two has to be there.
    std::string other_form{};
    bool is_second_form = false;
  };
  // Shards that are downloaded together, or left out together.
  struct Split {
    std::string name;
    std::vector<Shard> shards{};
    std::optional<uint64_t> samples{};  // in all of them
  };

  std::vector<Split> splits{};
  bool is_indivisible = false;  // its loader needs every shard
};

enum class ShardIndexKind {
  kStats,     // img2dataset's 00000_stats.json, for one shard
  kSizes,     // open_clip's sizes.json
  kLength,    // open_clip's __len__, for every shard in its folder, which it does not name
  kInfo,      // timm's _info.json
  kWids,      // a JSON file of any name with a "shardlist"
  kTfds,      // dataset_info.json
  kHubState,  // the state.json that `datasets` saves
  kHubDict,   // its dataset_dict.json, which lists the folders of splits
  kMosaic,    // index.json, unless it is wids's
};

// Files of these names and shapes also list things that are no shards, such as the sizes of images.
constexpr bool may_list_other_files(ShardIndexKind kind) {
  return kind == ShardIndexKind::kSizes || kind == ShardIndexKind::kInfo;
}

// What a file with this name may be.
std::optional<ShardIndexKind> shard_index_kind(Bytes name);
constexpr uint64_t kStartOfWidsIndex = 16 * kKiB;
// Whether a JSON file that starts like this is wids's.
bool starts_as_wids_index(Bytes start);

// Null if it does not parse, or nests too deeply. It has no splits if it is sound, and about something else.
std::optional<ShardIndex> read_shard_index(ShardIndexKind kind, Bytes name, Bytes content);

// A URL, or a path on another machine, stands for the file of its name beside the index.
std::string local_name(Bytes url);

}  // namespace dsverify::conventions
