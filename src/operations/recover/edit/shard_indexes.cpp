#include "operations/recover/edit/shard_indexes.hpp"

#include "core/hash/named.hpp"
#include "core/io/path.hpp"
#include "core/io/whole_files.hpp"
#include "meaning/conventions/shards/shard_index_writing.hpp"

namespace dsverify::recover {
namespace {

// Their sizes and digests are right only once they have been staged.
conventions::ShrunkShards shards_below(const Run& run, Bytes folder, const SamplesLost& samples_lost,
                                       const conventions::ShardIndex& index) {
  std::set<std::string> paths;
  for (const conventions::ShardIndex::Split& split : index.splits) {
    for (const conventions::ShardIndex::Shard& shard : split.shards)
      paths.insert(io::join(folder, shard.name));
  }
  // A count that names no shard is of all those beside it.
  const bool names_none = paths.empty();
  for (auto lost = samples_lost.lower_bound(std::string(folder));
       names_none && lost != samples_lost.end() && lost->first.starts_with(folder); ++lost)
    paths.insert(lost->first);

  conventions::ShrunkShards shards;
  for (const std::string& path : paths) {
    const auto lost = samples_lost.find(path);
    const std::optional<Bytes> name = io::relative_to(folder, path);
    if (lost == samples_lost.end() || !name) continue;
    const std::string staged = run.dataset.on_disk(staged_path(path));
    const auto md5 = [&run, staged] {
      const std::unique_ptr<hash::NamedDigest> digest = hash::NamedDigest::create("md5");
      const io::Opened opened = io::try_to_open(staged, run.runtime.io);
      for (uint64_t offset = 0; opened.file && offset < opened.file->size(); offset += kMiB)
        digest->update(opened.file->read(offset, kMiB).bytes());
      return digest->finish_in_hex();
    };
    shards[std::string(*name)] = {lost->second, io::Stamp::of(staged).value_or(io::Stamp{}).size, md5};
  }
  return shards;
}

}  // namespace

std::vector<PlannedStep> plan_shard_indexes(const Run& run, const SamplesLost& lost) {
  std::vector<PlannedStep> steps;
  const auto samples_lost = std::make_shared<const SamplesLost>(lost);
  for (const File& file : run.dataset.listing.files) {
    const std::optional<conventions::ShardIndexKind> kind = conventions::shard_index_kind(file.path.name());
    if (lost.empty() || !kind || (run.ledger.marks_of(file.path.text()) & mark::kUnderstood) == 0) continue;
    const auto corrected = [&run, samples_lost, kind = *kind,
                            path = file.path.text()](const io::File& opened) -> std::optional<std::string> {
      if (kind == conventions::ShardIndexKind::kWids &&
          !conventions::starts_as_wids_index(opened.read(0, conventions::kStartOfWidsIndex).bytes()))
        return std::nullopt;
      const io::Chunk text = opened.read(0, opened.size());
      const std::optional<conventions::ShardIndex> index =
          conventions::read_shard_index(kind, io::name_of(path), text.bytes());
      if (!index) return std::nullopt;
      return conventions::corrected_shard_index(
          kind, io::name_of(path), text.bytes(),
          shards_below(run, io::folder_of(path), *samples_lost, *index));
    };
    if (!corrected(io::LocalFile(run.dataset.on_disk(file.path.text()), run.runtime.io))) continue;
    steps.push_back(
        rewrite_step(file.path.text(), 0, [corrected](const io::File& index, io::AtomicFile& out) {
          out.append(corrected(index).value_or(""));
        }));
  }
  return steps;
}

std::vector<std::string> indexes_of_offsets(const Dataset& dataset, const std::string& shard) {
  std::vector<std::string> paths = {shard + ".idx", std::string(io::without_extension(shard)) + ".idx"};
  std::erase_if(paths, [&](const std::string& path) {
    return dataset.listing.find(path) == nullptr ||
           !io::read_start(dataset.on_disk(path), kKiB).starts_with("v1.");
  });
  return paths;
}

}  // namespace dsverify::recover
