#include "operations/recover/edit/plan.hpp"

#include <filesystem>

#include "core/hash/named.hpp"
#include "core/io/path.hpp"
#include "formats/container/formats.hpp"
#include "formats/container/tar/rewrite.hpp"
#include "formats/media/sample/shard_index_writing.hpp"
#include "meaning/content/loader/removal.hpp"
#include "operations/recover/edit/archive_doubts.hpp"
#include "operations/recover/edit/databases.hpp"
#include "operations/recover/edit/doubts.hpp"
#include "operations/recover/edit/rewriting.hpp"
#include "operations/recover/journal/destination.hpp"

namespace dsverify::recover {
namespace {

// What could not be read may be a list that names a bad sample.
bool has_seen_everything(const Findings& findings) {
  const std::vector<Finding> shown = findings.shown();
  return std::none_of(shown.begin(), shown.end(), [](const Finding& finding) {
    return finding.cause == Cause::kChanged || finding.cause == Cause::kCannotRead ||
           finding.cause == Cause::kReadError || finding.cause == Cause::kCleanUnfinished;
  });
}

// Their sizes and digests are right only once they have been staged.
sample::ShrunkShards shards_below(const Run& run, Bytes folder,
                                  const std::map<std::string, uint64_t>& samples_lost,
                                  const sample::ShardIndex& index) {
  std::set<std::string> paths;
  for (const sample::ShardIndex::Split& split : index.splits) {
    for (const sample::ShardIndex::Shard& shard : split.shards) paths.insert(io::join(folder, shard.name));
  }
  // A count that names no shard is of all those beside it.
  const bool names_none = paths.empty();
  for (auto lost = samples_lost.lower_bound(std::string(folder));
       names_none && lost != samples_lost.end() && lost->first.starts_with(folder); ++lost)
    paths.insert(lost->first);

  sample::ShrunkShards shards;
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

class Planner {
 public:
  Planner(Run& run, const verify::Covered& covered, const content::BadItems& bad, const PlainFiles& files)
      : run_(run), covered_(covered), bad_(bad), files_(files) {
    for (const Account& account : covered.accounts) accounts_.emplace(account.path, &account);
    for (const DatabaseSummary& database : covered.databases) databases_.insert(database.path);
  }

  std::vector<PlannedStep> plan(const content::Removal& removal) {
    doubts = removal.guesses;
    const std::map<std::string, DroppedKeys> records = records_of(removal);
    for (const auto& [path, dropped] : records) {
      ContainerPlan container = plan_container(path, dropped, removal);
      if (container.objection != Reason::kNone) refused.emplace(path, container.objection);
      if (container.doubt) doubts.push_back(*container.doubt);
      std::move(container.steps.begin(), container.steps.end(), std::back_inserter(steps_));
    }
    plan_shard_indexes();
    for (const auto& [path, edit] : removal.edits) {
      const auto write = [form = edit.form, rows = edit.rows](const io::File& file, io::AtomicFile& out) {
        write_spliced(file, annotation::splices_without(file, form, rows), out);
      };
      steps_.push_back({{path, true, edit.rows.size()}, write});
    }
    for (const std::string& path : files_that_go(removal)) {
      if (!records.contains(path)) take_out(path);
    }
    for (PlannedStep& planned : steps_) planned.step.code = code_of(planned.step.path);
    return std::move(steps_);
  }

  std::map<std::string, Reason> refused;  // the containers that cannot be rewritten
  std::vector<Finding> doubts;
  std::vector<Finding> warnings;
  Paths explained;  // the files beside containers that it has recognised

 private:
  std::string code_of(const std::string& path) const {
    const auto first = bad_.lower_bound({path});
    return first != bad_.end() && first->first.path == path ? std::string(code(first->second)) : "";
  }

  // A sidecar goes with the last image that has its stem.
  Paths files_that_go(const content::Removal& removal) const {
    Paths going;
    for (const Location& sample : removal.samples) {
      if (!sample.key) going.insert(sample.path);
    }
    std::set<Bytes> stems;
    for (const Bytes path : files_.samples) {
      if (going.contains(path)) stems.insert({path, io::without_extension(path)});
    }
    for (const Bytes path : files_.samples) {
      if (!going.contains(path)) stems.erase(io::without_extension(path));
    }
    for (const std::string& path : files_.others) {
      const std::optional<Bytes> stem = files_.sidecars->owner_of(path);
      if (stem && stems.contains(*stem) && !removal.read_as_lists.contains(path)) going.insert(path);
    }
    return going;
  }

  std::map<std::string, DroppedKeys> records_of(const content::Removal& removal) {
    std::map<std::string, DroppedKeys> records;
    std::set<std::string> paths;
    for (const Location& sample : removal.samples) {
      const auto cause = bad_.find(sample);
      // Such a record is absent, and it is the list that has to change.
      if (!sample.key || (cause != bad_.end() && cause->second == Cause::kListedRecordMissing)) continue;
      KeySet& keys = records[*paths.insert(sample.path).first][sample.database];
      if (cause == bad_.end() || cause->second != Cause::kIndexAbsent) keys.insert(*sample.key);
    }
    for (const std::vector<std::string>& group : databases_with_same_keys(run_, covered_.databases, paths))
      drop_in_step(group, records);
    return records;
  }

  // Databases with the very same keys may hold images and their labels, or be unrelated. A user who overrules
  // the doubt gets the reading that can shift no label: they all lose the same keys.
  void drop_in_step(const std::vector<std::string>& group, std::map<std::string, DroppedKeys>& records) {
    std::map<std::string, std::vector<std::string>> families;
    std::map<std::string, DroppedKeys> own;
    for (const std::string& path : group) {
      families[family_of_container(path)].push_back(path);
      if (const auto found = records.find(path); found != records.end()) own.insert(*found);
    }
    for (const auto& [path, dropped] : own) {
      for (const auto& [family, others] : families) {
        // Shards are numbered alike, and so run beside the shards of another family one by one.
        if (family == family_of_container(path) || others.size() > 1 || are_of_two_splits(path, others[0]))
          continue;
        if (accounts_.contains(others[0]) && has_own_labels(*accounts_.at(others[0]))) continue;
        DroppedKeys& its = records[others[0]];
        const DroppedKeys before = its;
        for (const auto& [tree, keys] : dropped) its[tree].insert(keys.begin(), keys.end());
        if (its != before) doubts.push_back({Cause::kUnsureGuess, path, others[0]});
      }
    }
  }

  ContainerPlan plan_container(const std::string& path, const DroppedKeys& dropped,
                               const content::Removal& removal) {
    if (databases_.contains(path) && accounts_.contains(path))
      return plan_database(run_, *accounts_.at(path), dropped,
                           removal.named_containers.contains(path) ? Reindexing::Keys::kNamedElsewhere
                                                                   : Reindexing::Keys::kMayChange);
    const io::LocalFile file(run_.dataset.on_disk(path), run_.runtime.io);
    if (container::recognised_format(path, file) != container::format_named("tar"))
      return {Reason::kFormatNotCleaned};
    const KeySet& keys = dropped.begin()->second;
    tar::Cuts cuts = tar::find_cuts(file, {keys.begin(), keys.end()});
    if (cuts.objection != Reason::kNone) return {cuts.objection};
    std::optional<Finding> doubt =
        doubt_about_archive(path, std::exchange(cuts.keys, {}), keys, cuts.keys_cut);

    samples_lost_[path] = cuts.samples;
    const auto write = [cuts](const io::File& original, io::AtomicFile& out) {
      tar::write_without(original, cuts, [&](Bytes bytes) { out.append(bytes); });
    };
    return {.steps = {{{path, true, cuts.members.size()}, write}}, .doubt = std::move(doubt)};
  }

  // DALI's index has the offsets of a shard, and would lead to the wrong bytes in the new one.
  void plan_indexes_of_offsets() {
    for (const ContainerSummary& shard : covered_.containers) {
      for (const std::string& index :
           {shard.path + ".idx", std::string(io::without_extension(shard.path)) + ".idx"}) {
        if (shard.format != "tar" || run_.dataset.listing.find(index) == nullptr ||
            !io::read_start(run_.dataset.on_disk(index), kKiB).starts_with("v1."))
          continue;
        explained.insert(index);
        if (!samples_lost_.contains(shard.path)) continue;
        take_out(index);
        warnings.push_back({Cause::kOffsetsOutdated, index});
      }
    }
  }

  void plan_shard_indexes() {
    plan_indexes_of_offsets();
    const auto samples_lost = std::make_shared<const std::map<std::string, uint64_t>>(samples_lost_);
    for (const File& file : run_.dataset.listing.files) {
      const std::optional<sample::ShardIndexKind> kind = sample::shard_index_kind(file.path.name());
      // The check has marked the indexes that it could read.
      if (samples_lost_.empty() || !kind || (run_.ledger.marks_of(file.path.text()) & mark::kUnderstood) == 0)
        continue;
      const auto corrected = [&run = run_, samples_lost, kind = *kind,
                              path = file.path.text()](const io::File& opened) -> std::optional<std::string> {
        if (kind == sample::ShardIndexKind::kWids &&
            !sample::starts_as_wids_index(opened.read(0, sample::kStartOfWidsIndex).bytes()))
          return std::nullopt;
        const io::Chunk text = opened.read(0, opened.size());
        const std::optional<sample::ShardIndex> index =
            sample::read_shard_index(kind, io::name_of(path), text.bytes());
        if (!index) return std::nullopt;
        return sample::corrected_shard_index(kind, io::name_of(path), text.bytes(),
                                             shards_below(run, io::folder_of(path), *samples_lost, *index));
      };
      if (!corrected(io::LocalFile(run_.dataset.on_disk(file.path.text()), run_.runtime.io))) continue;
      steps_.push_back({{file.path.text(), true}, [corrected](const io::File& index, io::AtomicFile& out) {
                          out.append(corrected(index).value_or(""));
                        }});
    }
  }

  void take_out(const std::string& path) {
    const auto cause = bad_.find({path});
    const bool is_broken_link =
        cause != bad_.end() && std::filesystem::is_symlink(run_.dataset.on_disk(path));
    if (run_.dataset.listing.find(path) != nullptr || is_broken_link) steps_.push_back({{path}});
  }

  Run& run_;
  const verify::Covered& covered_;
  const content::BadItems& bad_;
  const PlainFiles& files_;
  std::map<Bytes, const Account*> accounts_;
  std::set<Bytes> databases_;
  std::vector<PlannedStep> steps_;
  std::map<std::string, uint64_t> samples_lost_;  // by tar shard
};

// Says whether there are any. A sample is taken out whole or not at all, so one stops them all.
bool report_obstacles(Run& run, const std::vector<PlannedStep>& plan, const Quarantine& quarantine) {
  std::vector<std::string> paths;
  paths.reserve(plan.size());
  for (const PlannedStep& planned : plan) paths.push_back(planned.step.path);
  for (const std::string& manifest : manifests_affected(run.dataset, plan)) {
    paths.push_back(manifest);
    if (io::Stamp::of(run.dataset.on_disk(signature_of(manifest)))) paths.push_back(signature_of(manifest));
  }
  bool any = false;
  for (const std::string& path : paths) {
    const Reason obstacle = lies_behind_link(run.dataset, path) ? Reason::kInLinkedFolder
                            : quarantine.can_take(path)         ? Reason::kNone
                                                                : Reason::kQuarantineHasAnother;
    if (obstacle == Reason::kNone) continue;
    run.findings.add(finding_with(Cause::kCleanBlocked, path, {obstacle}));
    any = true;
  }
  return any;
}

}  // namespace

std::vector<PlannedStep> plan_clean(Run& run, content::Contents& contents, const verify::Covered& covered,
                                    const Quarantine& quarantine) {
  if (!has_seen_everything(run.findings)) return {};
  content::BadItems bad;
  run.findings.for_each_bad_item([&](const BadItem& item) {
    if (has_trait(item.cause, trait::kCleanable))
      bad.emplace(
          Location{std::string(item.path), std::string(item.database), std::optional<std::string>(item.key)},
          item.cause);
  });

  // The samples of a container that cannot be rewritten stay, and so do their partners. The plan is then made
  // again without them.
  if (bad.empty()) return {};
  const PlainFiles files(run.dataset, covered);
  for (bool left_any_out = true; left_any_out && !bad.empty();) {
    const content::Removal removal = contents.trace_removal(bad);
    Planner planner(run, covered, bad, files);
    std::vector<PlannedStep> plan = planner.plan(removal);
    for (const auto& [path, reason] : planner.refused)
      run.findings.add(finding_with(Cause::kCannotClean, path, {reason}));
    if (planner.refused.empty()) {
      if (report_obstacles(run, plan, quarantine) ||
          report_doubts(run, {covered, bad, files, removal, plan, quarantine, planner.explained},
                        planner.doubts))
        return {};
      for (const Finding& warning : planner.warnings) run.findings.add(warning);
      return plan;
    }
    left_any_out =
        std::erase_if(bad, [&](const auto& each) { return planner.refused.contains(each.first.path); }) != 0;
  }
  return {};
}

}  // namespace dsverify::recover
