// A writer leaves its index last, so a folder that lacks one was written or copied only in part.
#include "formats/container/mds/mds.hpp"
#include "meaning/content/shard_indexes.hpp"

namespace dsverify::content {
namespace {

// The shards of one folder that have their writer's own names.
struct Written {
  const verify::Item* first = nullptr;
  uint64_t unindexed_mds = 0;
  bool has_saved_arrow = false;
};

std::map<std::string, Written> written_by_folder(const Shards& shards, const PathSet& spoken_for) {
  std::map<std::string, Written> folders;
  for (const auto& [item, format] : shards.inventory.containers) {
    const Bytes name = item.file->path.name();
    const bool is_mds = container::promised_format(name) == &mds::kFormat;
    const bool is_saved_arrow = name.starts_with("data-0") && name.ends_with(".arrow");
    if (!(is_mds || is_saved_arrow) || !shards.counts(item)) continue;
    Written& written = folders.try_emplace(item.file->path.folder().text(), Written{&item}).first->second;
    written.unindexed_mds += is_mds && !spoken_for.contains(item.file->path.text()) ? 1U : 0U;
    written.has_saved_arrow = written.has_saved_arrow || is_saved_arrow;
  }
  return folders;
}

}  // namespace

void check_shard_companions(const Shards& shards, const PathSet& spoken_for) {
  if (!shards.run.dataset.single_file.empty()) return;
  for (const auto& [folder, written] : written_by_folder(shards, spoken_for)) {
    const auto has = [&, &folder = folder](Bytes name) { return shards.has(io::join(folder, name)); };
    const auto require = [&, &folder = folder, &shard = *written.first](Bytes name, const char* loader) {
      const std::string path = io::join(folder, name);
      if (!has(name) && !spoken_for.contains(path) && shards.is_due(path))
        shards.run.findings.add({Cause::kCompanionMissing, path, loader},
                                shard.ignores(Cause::kCompanionMissing));
    };
    // One shard by itself is more likely a specimen than a dataset.
    if (written.unindexed_mds > 1) require("index.json", "Mosaic's StreamingDataset");
    if (!written.has_saved_arrow) continue;
    // With neither file, the shards are meant for load_dataset.
    if (has("state.json")) require("dataset_info.json", "Hugging Face's load_from_disk");
    if (has("dataset_info.json")) require("state.json", "Hugging Face's load_from_disk");
  }
}

}  // namespace dsverify::content
