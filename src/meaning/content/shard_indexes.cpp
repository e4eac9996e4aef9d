#include "meaning/content/shard_indexes.hpp"

#include "core/base/nesting.hpp"
#include "core/base/parallel.hpp"
#include "core/hash/named.hpp"
#include "integrity/verify/file_reading.hpp"
#include "meaning/conventions/shards/shard_index.hpp"

namespace dsverify::content {
namespace {

using conventions::ShardIndex;
using conventions::ShardIndexKind;

// Enough for half a million shards.
constexpr uint64_t kLargestIndex = 64 * kMiB;

struct IndexFile {
  const verify::Item* item;
  ShardIndexKind kind;
  ShardIndex index{};

  std::string path() const { return item->file->path.text(); }
  std::string folder() const { return item->file->path.folder().text(); }
};

bool is_shard_format(const container::Format* format) {
  return format != nullptr && !container::is_database(format);
}

class IndexCheck {
 public:
  IndexCheck(const Shards& shards, const verify::Covered& covered)
      : shards_(shards), run_(shards.run), covered_(covered) {
    for (const auto& [item, format] : shards.inventory.containers) {
      if (is_shard_format(format))
        shards_in_[item.file->path.folder().text()].push_back(item.file->path.text());
    }
    for (const Account& account : covered.accounts) {
      containers_.insert(account.path);
      if (account.samples) samples_[account.path] = *account.samples;
    }
  }

  IndexOutcome check() {
    find_indexes();
    parallel::for_each_index(indexes_.size(), [&](size_t i) { read(indexes_[i]); },
                             {.when_slow = io::kReadersOfASlowLink});
    for (const IndexFile& file : indexes_) {
      for (const ShardIndex::Split& split : file.index.splits) {
        if (file.kind == ShardIndexKind::kStats && is_present(file, split.shards[0]))
          folders_with_stats_.insert(file.folder());
      }
    }
    for (const IndexFile& file : indexes_) {
      for (const ShardIndex::Split& split : file.index.splits) check_split(file, split);
    }
    compare_checksums();
    return {std::move(spoken_for_), std::move(untested_totals_)};
  }

 private:
  struct Checksum {
    const IndexFile* index;
    const File* file;
    const ShardIndex::Shard* shard;
  };

  bool has_shards_at_or_below(Bytes folder) const {
    if (folder.empty() || shards_in_.contains(folder)) return !shards_in_.empty();
    const auto next = shards_in_.lower_bound(std::string(folder) + "/");
    return next != shards_in_.end() && io::relative_to(folder, next->first);
  }

  void find_indexes() {
    for (const verify::Item& item : shards_.inventory.plain_files) {
      const std::optional<ShardIndexKind> kind = conventions::shard_index_kind(item.file->path.name());
      if (!kind || !shards_.counts(item) || item.file->stamp.size > kLargestIndex) continue;
      // These can say that every shard is absent. The others mean nothing without one.
      const bool lists_all = kind == ShardIndexKind::kSizes || kind == ShardIndexKind::kHubState ||
                             kind == ShardIndexKind::kMosaic || kind == ShardIndexKind::kTfds ||
                             item.file->path.name() == "_info.json";
      if (lists_all || has_shards_at_or_below(item.file->path.folder().text()))
        indexes_.push_back({&item, *kind});
    }
  }

  // Whether the shards beside it cannot be loaded without it.
  bool is_needed(const IndexFile& file) const {
    using enum ShardIndexKind;
    const auto shards = shards_in_.find(file.folder());
    const container::Format* format =
        shards != shards_in_.end() ? container::promised_format(shards->second[0]) : nullptr;
    const Bytes name = format != nullptr ? format->name : "";
    return file.kind == kHubDict || (name == "mds" && file.kind == kMosaic) ||
           ((name == "tfrecord" || name == "parquet") && file.kind == kTfds) ||
           (name == "arrow" && (file.kind == kHubState || file.kind == kTfds));
  }

  // A failure to read it has been reported, as for any file.
  void read(IndexFile& file) const {
    verify::with_file(run_, *file.item->file, [&](const io::File& opened) {
      if (file.kind == ShardIndexKind::kWids &&
          !conventions::starts_as_wids_index(opened.read(0, conventions::kStartOfWidsIndex).bytes()))
        return;
      const io::Chunk content = opened.read(0, opened.size());
      if (!content.whole()) return;
      if (auto index = conventions::read_shard_index(file.kind, io::name_of(file.path()), content.bytes())) {
        file.index = std::move(*index);
        if (!file.index.splits.empty()) run_.ledger.mark(*file.item->file, mark::kUnderstood);
      } else if (json_nests_too_deeply(content.bytes())) {
        add(file, finding_with(Cause::kSkipped, file.path(), {Reason::kTooDeep}));
      } else if (has_shards_at_or_below(file.folder())) {
        add(file, finding_with(is_needed(file) ? Cause::kContainerBroken : Cause::kSkipped, file.path(),
                               {Reason::kUnreadableIndex}));
      }
    });
  }

  void add(const IndexFile& file, Finding finding) const {
    const bool excused = file.item->ignores(finding.cause);
    run_.findings.add(std::move(finding), excused);
  }

  bool is_present(const IndexFile& file, const ShardIndex::Shard& shard) const {
    return shards_.has(io::join(file.folder(), shard.name));
  }

  void check_split(const IndexFile& file, const ShardIndex::Split& split) {
    if (file.kind == ShardIndexKind::kLength) return check_length_of_folder(file, split.samples);
    const auto present = [&](const ShardIndex::Shard& shard) { return is_present(file, shard); };
    // img2dataset writes the same statistics beside its other formats.
    const bool downloaded =
        file.kind == ShardIndexKind::kStats
            ? folders_with_stats_.contains(file.folder())
            : file.index.is_indivisible || std::any_of(split.shards.begin(), split.shards.end(), present);
    Finding absent{.cause = Cause::kSplitAbsent, .path = file.path(), .detail = split.name, .count = 0};
    std::vector<std::string> paths;
    for (const ShardIndex::Shard& shard : split.shards) {
      if (shard.name.empty()) continue;
      const std::string& path = paths.emplace_back(io::join(file.folder(), shard.name));
      const bool is_here = present(shard);
      // A file of statistics knows of one shard, so the numbers of the others may still have gaps.
      if (file.kind != ShardIndexKind::kStats || !is_here) spoken_for_.insert(path);
      if (is_here) check_shard(file, shard, path);
      if (is_here || !is_due(file, path) || is_stood_in_for(file, shard)) continue;
      if (downloaded ||
          (file.kind == ShardIndexKind::kHubDict && has_shards_at_or_below(io::folder_of(path)))) {
        add(file, {Cause::kListedShardMissing, path, file.path()});
      } else if (file.kind != ShardIndexKind::kStats) {
        absent.count = absent.count.value_or(0) + 1;
        if (absent.examples.size() < kMaxExamples) absent.examples.push_back({"", path});
      }
    }
    if (!absent.examples.empty()) add(file, absent);
    check_total(file, paths, split.samples);
  }

  bool is_stood_in_for(const IndexFile& file, const ShardIndex::Shard& shard) const {
    return shard.is_second_form || (!shard.other_form.empty() && is_present(file, {shard.other_form}));
  }

  bool is_due(const IndexFile& file, const std::string& path) const {
    const bool expected =
        !conventions::may_list_other_files(file.kind) || is_shard_format(container::promised_format(path));
    return expected && shards_.is_due(path);
  }

  // open_clip goes by __len__ only where there is no sizes.json.
  void check_length_of_folder(const IndexFile& file, std::optional<uint64_t> samples) {
    const auto shards = shards_in_.find(file.folder());
    const bool overruled = run_.dataset.listing.find(io::join(file.folder(), "sizes.json")) != nullptr;
    if (shards != shards_in_.end() && !overruled && shards_.scope.only.empty() &&
        !shards_.may_lack(shards->second[0]))
      check_total(file, shards->second, samples);
  }

  void check_total(const IndexFile& file, const std::vector<std::string>& paths,
                   std::optional<uint64_t> promised) {
    if (!promised || paths.empty()) return;
    uint64_t total = 0;
    for (const std::string& path : paths) {
      const auto counted = samples_.find(path);
      if (counted == samples_.end()) return untested_totals_.push_back({file.path(), *promised, paths});
      total += counted->second;
    }
    compare_counts(file, file.path(), *promised, total);
  }

  void compare_counts(const IndexFile& file, const std::string& path, uint64_t promised,
                      uint64_t found) const {
    if (const auto finding = compare_sample_counts(file.path(), path, promised, found)) add(file, *finding);
  }

  bool is_sampled_or_quick() const {
    return shards_.scope.quick || covered_.limits.contains(verify::Limit::kSample);
  }

  // One that was not walked to its end has its own finding, or is another run's to read.
  void check_shard(const IndexFile& file, const ShardIndex::Shard& shard, const std::string& path) {
    const auto counted = samples_.find(path);
    const File* listed = run_.dataset.listing.find(path);
    if (listed == nullptr || !shards_.scope.selects(path)) return;
    if (counted != samples_.end()) {
      if (shard.samples) compare_counts(file, path, *shard.samples, counted->second);
      if (counted->second < shard.samples.value_or(0)) return;
    } else if (!is_sampled_or_quick() && containers_.contains(path)) {
      return;
    }
    if (shards_.scope.is_kept(*listed) && shards_.scope.is_kept(*file.item->file)) return;
    // A merged index repeats those of its folders.
    if (compare_size(file, shard, *listed) && !shard.hashes.empty())
      checksums_.try_emplace(path, Checksum{&file, listed, &shard});
  }

  // Says whether it is right.
  bool compare_size(const IndexFile& file, const ShardIndex::Shard& shard, const File& listed) const {
    if (shard.size.value_or(listed.stamp.size) == listed.stamp.size) return true;
    add(file, {.cause = Cause::kUnlikeIndex,
               .path = listed.path.text(),
               .detail = file.path(),
               .expected = shard.size,
               .actual = listed.stamp.size});
    return false;
  }

  // It takes another read of each shard, which a sample cannot afford.
  void compare_checksums() const {
    if (is_sampled_or_quick() || covered_.limits.contains(verify::Limit::kFailFast)) return;
    std::vector<const Checksum*> due;
    for (const auto& [path, checksum] : checksums_) due.push_back(&checksum);
    parallel::for_each_index(due.size(), [&](size_t i) { compare_checksum(*due[i]); });
  }

  // By the last of its hashes that is known, so by xxHash, the fastest, if it has that.
  void compare_checksum(const Checksum& checksum) const {
    for (auto named = checksum.shard->hashes.rbegin(); named != checksum.shard->hashes.rend(); ++named) {
      const std::unique_ptr<hash::NamedDigest> digest = hash::NamedDigest::create(named->first);
      if (!digest || from_hex(named->second).value_or("").empty()) continue;
      run_.runtime.plan(checksum.file->stamp.size);
      const std::optional<Finding> failure =
          verify::with_file(run_, *checksum.file, [&](const io::File& file) {
            for (uint64_t offset = 0; offset < file.size(); offset += kMiB)
              digest->update(file.read(offset, kMiB).bytes());
          });
      if (failure) return run_.findings.add(*failure);
      if (digest->finish_in_hex() != ascii_lower(named->second))
        add(*checksum.index, {Cause::kUnlikeIndex, checksum.file->path.text(), checksum.index->path()});
      return;
    }
  }

  const Shards& shards_;
  Run& run_;
  const verify::Covered& covered_;
  std::set<Bytes> containers_;
  std::map<Bytes, uint64_t> samples_;  // of the containers that were walked to their ends
  std::map<std::string, std::vector<std::string>, std::less<>> shards_in_;  // by folder
  std::vector<IndexFile> indexes_;
  PathSet folders_with_stats_;
  std::map<std::string, Checksum> checksums_;  // by path
  PathSet spoken_for_;
  std::vector<PromisedTotal> untested_totals_;
};

}  // namespace

IndexOutcome check_shard_indexes(const Shards& shards, const verify::Covered& covered) {
  return IndexCheck(shards, covered).check();
}

}  // namespace dsverify::content
