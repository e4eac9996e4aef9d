#include "meaning/conventions/shards/shard_index_writing.hpp"

#include <nlohmann/json.hpp>

#include "core/base/text.hpp"

namespace dsverify::conventions {
namespace {

using Ordered = nlohmann::ordered_json;

class IndexCorrector {
 public:
  explicit IndexCorrector(const ShrunkShards& shards) : shards_(shards) {}

  bool corrected_any() const { return any_; }

  void correct_sizes(Ordered& sizes) {
    for (const auto& item : sizes.items()) lower(item.value(), lost_by(item.key()));
  }

  void correct_length(Ordered& length) {
    for (const auto& [name, shard] : shards_)
      lower(length, name.find('/') == Bytes::npos ? shard.samples_lost : 0);
  }

  void correct_info(Ordered& info) {
    for (Ordered& split : info["splits"]) {
      if (!split.contains("filenames") || !split["filenames"].is_array()) continue;
      for (size_t i = 0; i < split["filenames"].size(); ++i) {
        const uint64_t lost = lost_by(split["filenames"][i]);
        if (split.contains("num_samples")) lower(split["num_samples"], lost);
        if (split.contains("shard_lengths") && split["shard_lengths"].is_array() &&
            i < split["shard_lengths"].size())
          lower(split["shard_lengths"][i], lost);
      }
    }
  }

  void correct_wids(Ordered& wids) {
    for (Ordered& listed : wids["shardlist"]) {
      const ShrunkShard* shard = listed.contains("url") ? find(listed["url"]) : nullptr;
      if (shard == nullptr) continue;
      any_ = true;
      if (listed.contains("nsamples")) lower(listed["nsamples"], shard->samples_lost);
      if (listed.contains("filesize")) listed["filesize"] = shard->size;
      if (listed.contains("md5sum")) listed["md5sum"] = shard->md5();
    }
  }

 private:
  const ShrunkShard* find(const Ordered& url) const {
    const auto found = url.is_string() ? shards_.find(local_name(url.get<std::string>())) : shards_.end();
    return found != shards_.end() ? &found->second : nullptr;
  }

  uint64_t lost_by(const Ordered& url) const { return find(url) != nullptr ? find(url)->samples_lost : 0; }

  void lower(Ordered& value, uint64_t by) {
    const std::optional<uint64_t> count = value.is_number() ? value.get<uint64_t>()
                                          : value.is_string()
                                              ? parse_number<uint64_t>(trimmed(value.get<std::string>()))
                                              : std::nullopt;
    if (!count || by == 0 || by > *count) return;
    value = value.is_string() ? Ordered(std::to_string(*count - by)) : Ordered(*count - by);
    any_ = true;
  }

  const ShrunkShards& shards_;
  bool any_ = false;
};

// As text, because the rest of it may be JSON that only Python reads.
std::optional<std::string> corrected_stats(Bytes content, const ShardIndex::Shard& listed,
                                           const ShrunkShards& shards) {
  const auto shard = shards.find(listed.name);
  const std::string count = std::to_string(listed.samples.value_or(0));
  const size_t at = content.find(count, content.find("\"successes\""));
  if (shard == shards.end() || at == Bytes::npos || shard->second.samples_lost > listed.samples)
    return std::nullopt;
  return std::string(content).replace(
      at, count.size(), std::to_string(listed.samples.value_or(0) - shard->second.samples_lost));
}

}  // namespace

std::optional<std::string> corrected_shard_index(ShardIndexKind kind, Bytes name, Bytes content,
                                                 const ShrunkShards& shards) {
  const std::optional<ShardIndex> index = read_shard_index(kind, name, content);
  if (!index || index->splits.empty()) return std::nullopt;
  if (kind == ShardIndexKind::kStats) return corrected_stats(content, index->splits[0].shards[0], shards);

  Ordered document = Ordered::parse(content, nullptr, false);
  IndexCorrector corrector(shards);
  if (document.contains("shardlist")) {
    corrector.correct_wids(document);
  } else if (kind == ShardIndexKind::kSizes) {
    corrector.correct_sizes(document);
  } else if (kind == ShardIndexKind::kLength) {
    corrector.correct_length(document);
  } else if (kind == ShardIndexKind::kInfo) {
    corrector.correct_info(document);
  }
  if (!corrector.corrected_any()) return std::nullopt;
  const bool is_indented = trimmed(content).find('\n') != Bytes::npos;
  return document.dump(is_indented ? 2 : -1, ' ', true) + (content.ends_with('\n') ? "\n" : "");
}

}  // namespace dsverify::conventions
