#include "operations/recover/edit/outside_index.hpp"

#include <filesystem>
#include <map>

#include "core/io/file.hpp"
#include "formats/container/formats.hpp"
#include "meaning/conventions/shards/shard_index.hpp"

namespace dsverify::recover {
namespace {

namespace fs = std::filesystem;

// Each one's path in the dataset, by its path on disk.
using ChangedShards = std::map<fs::path, std::string>;

constexpr int kFoldersSearched = 3;

// Null for any other file, and for one that this user's loader could not read either.
std::optional<conventions::ShardIndex> index_at(const fs::path& path) {
  const std::string name = path.filename();
  const std::optional<conventions::ShardIndexKind> kind = conventions::shard_index_kind(name);
  std::error_code ignored;
  if (!kind || !fs::is_regular_file(path, ignored)) return std::nullopt;
  try {
    if (kind == conventions::ShardIndexKind::kWids &&
        !conventions::starts_as_wids_index(io::read_start(path, conventions::kStartOfWidsIndex)))
      return std::nullopt;
    return conventions::read_shard_index(*kind, name, io::read_start(path, fs::file_size(path, ignored)));
  } catch (const io::Error&) {
    return std::nullopt;
  }
}

std::optional<std::string> first_counted(const ChangedShards& changed, const conventions::ShardIndex& index,
                                         const fs::path& folder) {
  for (const conventions::ShardIndex::Split& split : index.splits) {
    for (const conventions::ShardIndex::Shard& shard : split.shards) {
      if (const auto found = changed.find(folder / shard.name); found != changed.end()) return found->second;
    }
    // A count that names no shard is of all those beside it.
    if (!split.shards.empty() || !split.samples) continue;
    for (const auto& [on_disk, path] : changed) {
      if (on_disk.parent_path() == folder) return path;
    }
  }
  return std::nullopt;
}

}  // namespace

bool is_index_of_shards(const std::string& path_on_disk) {
  const std::optional<conventions::ShardIndex> index = index_at(path_on_disk);
  return index && !index->splits.empty();
}

std::optional<OutsideIndex> find_outside_index(const Dataset& dataset, const std::vector<PlannedStep>& plan) {
  std::error_code error;
  const fs::path root = fs::canonical(dataset.on_disk(""), error);
  ChangedShards changed;
  for (const PlannedStep& planned : plan) {
    if (container::promised_format(planned.step.path) == container::format_named("tar"))
      changed.emplace(root / planned.step.path, planned.step.path);
  }
  if (changed.empty()) return std::nullopt;

  fs::path folder = dataset.single_file.empty() ? root.parent_path() : root;
  for (int searched = 0; searched < kFoldersSearched; ++searched, folder = folder.parent_path()) {
    for (fs::directory_iterator each(folder, error), end; each != end; each.increment(error)) {
      const std::optional<conventions::ShardIndex> index = index_at(each->path());
      if (!index) continue;
      if (const std::optional<std::string> shard = first_counted(changed, *index, folder))
        return OutsideIndex{each->path(), *shard};
    }
  }
  return std::nullopt;
}

}  // namespace dsverify::recover
