#include "meaning/conventions/shards/shard_index.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "core/base/nesting.hpp"
#include "core/base/text.hpp"
#include "core/io/path.hpp"
#include "meaning/infer/vocabulary.hpp"

namespace dsverify::conventions {
namespace {

using Document = nlohmann::json;

constexpr Bytes kStatsEnding = "_stats.json";

// Null if there is no such field, or no object.
const Document& field(const Document& object, const char* name) {
  static const Document none;
  return object.contains(name) ? object[name] : none;
}

// Loaders pass these through int().
std::optional<uint64_t> count_in(const Document& value) {
  if (value.is_number_unsigned()) return value.get<uint64_t>();
  if (value.is_string()) return parse_number<uint64_t>(trimmed(value.get_ref<const std::string&>()));
  const bool whole = value.is_number_float() && value >= 0 && value < 1e18;
  return whole ? std::optional(static_cast<uint64_t>(value.get<double>())) : std::nullopt;
}

std::string text_in(const Document& value) { return value.is_string() ? value.get<std::string>() : ""; }

// For an index that has no splits, other than in the names of its shards.
void add_by_name(ShardIndex& index, ShardIndex::Shard shard) {
  const Bytes name = infer::split_of(shard.name);
  auto split = std::find_if(index.splits.begin(), index.splits.end(),
                            [&](const auto& each) { return each.name == name; });
  if (split == index.splits.end()) split = index.splits.insert(split, {std::string(name)});
  split->shards.push_back(std::move(shard));
}

ShardIndex read_stats(Bytes name, const Document& stats) {
  ShardIndex index;
  const std::optional<uint64_t> successes = count_in(field(stats, "successes"));
  name.remove_suffix(kStatsEnding.size());
  if (successes) index.splits.push_back({"", {{std::string(name) + ".tar", successes}}});
  return index;
}

ShardIndex read_sizes(const Document& sizes) {
  ShardIndex index;
  if (!sizes.is_object()) return index;
  for (const auto& [name, count] : sizes.items()) add_by_name(index, {local_name(name), count_in(count)});
  return index;
}

ShardIndex read_info(const Document& info) {
  ShardIndex index;
  if (!field(info, "splits").is_object()) return index;
  for (const auto& [name, listed] : field(info, "splits").items()) {
    const Document& names = field(listed, "filenames");
    const Document& lengths = field(listed, "shard_lengths");
    if (!names.is_array()) continue;
    const bool has_lengths = lengths.is_array() && lengths.size() == names.size();
    ShardIndex::Split& split = index.splits.emplace_back(ShardIndex::Split{name});
    if (!has_lengths) split.samples = count_in(field(listed, "num_samples"));
    for (size_t i = 0; i < names.size(); ++i)
      split.shards.push_back(
          {local_name(text_in(names[i])), has_lengths ? count_in(lengths[i]) : std::nullopt});
  }
  return index;
}

ShardIndex read_wids(const Document& wids) {
  ShardIndex index;
  if (!field(wids, "shardlist").is_array()) return index;
  for (const Document& shard : field(wids, "shardlist")) {
    add_by_name(index, {local_name(text_in(field(shard, "url"))),
                        count_in(field(shard, "nsamples")),
                        count_in(field(shard, "filesize")),
                        {{"md5", text_in(field(shard, "md5sum"))}}});
  }
  return index;
}

std::string with_field(std::string text, Bytes field, Bytes value) {
  for (size_t at = 0; (at = text.find(field, at)) != Bytes::npos; at += value.size())
    text.replace(at, field.size(), value);
  return text;
}

// Hugging Face's file of this name has its splits in an object, and their counts may be stale.
ShardIndex read_tfds(const Document& info) {
  ShardIndex index;
  if (!field(info, "splits").is_array()) return index;
  const std::string format = text_in(field(info, "fileFormat"));
  for (const Document& listed : field(info, "splits")) {
    const Document& lengths = field(listed, "shardLengths");
    if (!lengths.is_array()) continue;
    ShardIndex::Split& split = index.splits.emplace_back(ShardIndex::Split{text_in(field(listed, "name"))});
    std::string pattern = text_in(field(listed, "filepathTemplate"));
    if (pattern.empty()) pattern = "{DATASET}-{SPLIT}.{FILEFORMAT}-{SHARD_X_OF_Y}";
    pattern =
        with_field(with_field(pattern, "{DATASET}", text_in(field(info, "name"))), "{SPLIT}", split.name);
    pattern = with_field(with_field(pattern, "{FILEFORMAT}", format.empty() ? "tfrecord" : format),
                         "{SHARD_X_OF_Y}", "{SHARD_INDEX}-of-{NUM_SHARDS}");
    const std::string count = fmt::format("{:05}", lengths.size());
    pattern = with_field(pattern, "{NUM_SHARDS}", count);
    for (size_t i = 0; i < lengths.size(); ++i)
      split.shards.push_back(
          {local_name(with_field(pattern, "{SHARD_INDEX}", fmt::format("{:0{}}", i, count.size()))),
           count_in(lengths[i])});
  }
  return index;
}

ShardIndex read_hub_state(const Document& state) {
  if (!field(state, "_data_files").is_array()) return {};
  ShardIndex::Split split;
  for (const Document& file : field(state, "_data_files"))
    split.shards.push_back({local_name(text_in(field(file, "filename")))});
  return {{split}, true};
}

ShardIndex read_hub_dict(const Document& dict) {
  ShardIndex index;
  if (!field(dict, "splits").is_array()) return index;
  for (const Document& name : field(dict, "splits"))
    index.splits.push_back({text_in(name), {{local_name(text_in(name)) + "/state.json"}}});
  return index;
}

ShardIndex::Shard read_mosaic_file(const Document& shard, const char* form, const char* other_form) {
  const Document& file = field(shard, form);
  ShardIndex::Shard read{local_name(text_in(field(file, "basename"))), count_in(field(shard, "samples")),
                         count_in(field(file, "bytes"))};
  if (field(file, "hashes").is_object()) {
    for (const auto& [name, digest] : field(file, "hashes").items()) read.hashes[name] = text_in(digest);
  }
  read.other_form = local_name(text_in(field(field(shard, other_form), "basename")));
  return read;
}

// A compressed shard is what is published, and a cache may have it unpacked instead.
ShardIndex read_mosaic(const Document& index) {
  if (!field(index, "shards").is_array()) return {};
  ShardIndex::Split split;
  for (const Document& shard : field(index, "shards")) {
    const bool compressed = field(shard, "zip_data").is_object();
    if (compressed) split.shards.push_back(read_mosaic_file(shard, "zip_data", "raw_data"));
    if (field(shard, "raw_data").is_object())
      split.shards.emplace_back(read_mosaic_file(shard, "raw_data", "zip_data")).is_second_form = compressed;
  }
  return {{split}, true};
}

}  // namespace

std::string local_name(Bytes url) {
  while (url.starts_with("./")) url.remove_prefix(2);
  return std::string(io::stays_inside(url) ? url : io::name_of(url));
}

std::optional<ShardIndexKind> shard_index_kind(Bytes name) {
  using enum ShardIndexKind;
  if (name.starts_with("._")) return std::nullopt;
  if (name.ends_with(kStatsEnding)) return kStats;
  if (name == "sizes.json") return kSizes;
  if (name == "__len__") return kLength;
  if (name == "_info.json" || name == "info.json") return kInfo;
  if (name == "dataset_info.json") return kTfds;
  if (name == "state.json") return kHubState;
  if (name == "dataset_dict.json") return kHubDict;
  if (name == "index.json") return kMosaic;
  return name.ends_with(".json") ? std::optional(kWids) : std::nullopt;
}

bool starts_as_wids_index(Bytes start) {
  return start.find("\"shardlist\"") != Bytes::npos || start.find("\"wids_version\"") != Bytes::npos;
}

std::optional<ShardIndex> read_shard_index(ShardIndexKind kind, Bytes name, Bytes content) {
  if (json_nests_too_deeply(content)) return std::nullopt;
  // img2dataset's statistics can hold Python's NaN and lone surrogates, after the fields that matter here.
  Document document;
  const auto keep_successes = [&, key = std::string()](int depth, Document::parse_event_t event,
                                                       const Document& value) mutable {
    if (depth == 1 && event == Document::parse_event_t::key) key = value.get<std::string>();
    if (depth == 1 && event == Document::parse_event_t::value && key == "successes") document[key] = value;
    return true;
  };
  Document whole = kind == ShardIndexKind::kStats ? Document::parse(content, keep_successes, false)
                                                  : Document::parse(content, nullptr, false);
  if (!whole.is_discarded())
    document = std::move(whole);
  else if (document.is_null())
    return std::nullopt;

  switch (document.contains("shardlist") ? ShardIndexKind::kWids : kind) {
    case ShardIndexKind::kStats: return read_stats(name, document);
    case ShardIndexKind::kSizes: return read_sizes(document);
    case ShardIndexKind::kLength: return ShardIndex{{{.name = "", .samples = count_in(document)}}};
    case ShardIndexKind::kInfo: return read_info(document);
    case ShardIndexKind::kTfds: return read_tfds(document);
    case ShardIndexKind::kHubState: return read_hub_state(document);
    case ShardIndexKind::kHubDict: return read_hub_dict(document);
    case ShardIndexKind::kMosaic: return read_mosaic(document);
    case ShardIndexKind::kWids: return read_wids(document);
  }
  return std::nullopt;
}

}  // namespace dsverify::conventions
