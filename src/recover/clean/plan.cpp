#include "recover/clean/plan.hpp"

#include <filesystem>

#include "container/formats.hpp"
#include "container/tar/rewrite.hpp"
#include "content/loader/removal.hpp"
#include "hash/named.hpp"
#include "io/path.hpp"
#include "recover/clean/databases.hpp"
#include "recover/clean/doubts.hpp"
#include "recover/destination.hpp"
#include "recover/rewriting.hpp"
#include "sample/shard_index_writing.hpp"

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

class Planner {
 public:
  Planner(Run& run, const verify::Covered& covered, const std::map<Location, Cause>& bad)
      : run_(run), covered_(covered), bad_(bad) {}

  // The containers that cannot be rewritten, with the reasons.
  const std::map<std::string, Reason>& refused() const { return refused_; }

  std::vector<PlannedStep> plan(const content::Removal& removal) {
    std::map<std::string, DroppedKeys> records = records_of(removal);
    for (const auto& [path, dropped] : records) {
      ContainerPlan container = plan_container(path, dropped, removal);
      if (container.objection != Reason::kNone) refused_.emplace(path, container.objection);
      if (container.samples_renumbered != 0) shifts_.samples_by_database[path] = container.samples_renumbered;
      if (container.left_behind) shifts_.followers.emplace(*container.left_behind, path);
      if (container.leaves_gaps) warnings_.push_back({Cause::kNotRenumbered, path});
      std::move(container.steps.begin(), container.steps.end(), std::back_inserter(steps_));
    }
    plan_shard_indexes();
    for (const auto& [path, edit] : removal.edits) {
      const auto write = [form = edit.form, rows = edit.rows](const io::File& file, io::AtomicFile& out) {
        write_spliced(file, annotation::splices_without(file, form, rows), out);
      };
      steps_.push_back({{path, true, edit.rows.size()}, write});
    }
    shifts_.followers.insert(removal.labels_by_position.begin(), removal.labels_by_position.end());
    for (const auto& [path, list] : removal.may_be_parallel)
      warnings_.push_back({Cause::kMayBeParallel, path, list});
    for (const auto& [path, name] : removal.still_naming)
      warnings_.push_back({Cause::kStillNamed, path, name});
    for (const Location& sample : removal.samples) {
      if (!sample.key && !records.contains(sample.path)) take_out(sample.path);
    }
    for (PlannedStep& planned : steps_) planned.step.code = code_of(planned.step.path);
    return std::move(steps_);
  }

  const std::vector<Finding>& warnings() const { return warnings_; }
  const Shifts& shifts() const { return shifts_; }

 private:
  bool is_database(const std::string& path) const {
    return std::any_of(covered_.databases.begin(), covered_.databases.end(),
                       [&](const DatabaseSummary& each) { return each.path == path; });
  }

  std::string code_of(const std::string& path) const {
    const auto first = bad_.lower_bound({path});
    return first != bad_.end() && first->first.path == path ? std::string(code(first->second)) : "";
  }

  std::map<std::string, DroppedKeys> records_of(const content::Removal& removal) const {
    std::map<std::string, DroppedKeys> records;
    for (const Location& sample : removal.samples) {
      const auto cause = bad_.find(sample);
      // Such a record is absent, and it is the list that has to change.
      if (!sample.key || (cause != bad_.end() && cause->second == Cause::kListedRecordMissing)) continue;
      KeySet& keys = records[sample.path][sample.database];
      if (cause == bad_.end() || cause->second != Cause::kIndexAbsent) keys.insert(*sample.key);
    }
    for (const auto& [path, dropped] : std::map(records)) {
      for (const std::string& twin : twins_of(run_, path, covered_.databases)) {
        for (const auto& [tree, keys] : dropped) records[twin][tree].insert(keys.begin(), keys.end());
      }
    }
    return records;
  }

  ContainerPlan plan_container(const std::string& path, const DroppedKeys& dropped,
                               const content::Removal& removal) {
    if (is_database(path))
      return plan_database(run_, path, dropped,
                           removal.named_containers.contains(path) ? Reindexing::Keys::kNamedElsewhere
                                                                   : Reindexing::Keys::kMayChange);
    const io::LocalFile file(run_.dataset.on_disk(path), run_.runtime.io);
    if (container::recognised_format(path, file) != container::format_named("tar"))
      return {Reason::kFormatNotCleaned};
    const tar::Cuts cuts =
        tar::find_cuts(file, {dropped.begin()->second.begin(), dropped.begin()->second.end()});
    if (cuts.objection != Reason::kNone) return {cuts.objection};

    samples_lost_[path] = cuts.samples;
    const auto write = [cuts](const io::File& original, io::AtomicFile& out) {
      tar::write_without(original, cuts, [&](Bytes bytes) { out.append(bytes); });
    };
    // DALI's index has the old offsets, and would lead to the wrong bytes.
    for (const std::string& index :
         {path + ".idx", std::filesystem::path(path).replace_extension(".idx").native()}) {
      if (run_.dataset.listing.find(index) == nullptr) continue;
      take_out(index);
      warnings_.push_back({Cause::kOffsetsOutdated, index});
    }
    return {.steps = {{{path, true, cuts.members.size()}, write}}};
  }

  // Their sizes and digests are right only once they have been staged.
  static sample::ShrunkShards shards_below(const Run& run, Bytes folder,
                                           const std::map<std::string, uint64_t>& samples_lost) {
    sample::ShrunkShards shards;
    for (const auto& [path, lost] : samples_lost) {
      const std::string staged = run.dataset.on_disk(staged_path(path));
      const auto md5 = [&run, staged] {
        const std::unique_ptr<hash::NamedDigest> digest = hash::NamedDigest::create("md5");
        const io::Opened opened = io::try_to_open(staged, run.runtime.io);
        for (uint64_t offset = 0; opened.file && offset < opened.file->size(); offset += kMiB)
          digest->update(opened.file->read(offset, kMiB).bytes());
        return digest->finish_in_hex();
      };
      if (const std::optional<Bytes> name = io::relative_to(folder, path))
        shards[std::string(*name)] = {lost, io::Stamp::of(staged).value_or(io::Stamp{}).size, md5};
    }
    return shards;
  }

  void plan_shard_indexes() {
    const auto samples_lost = std::make_shared<const std::map<std::string, uint64_t>>(samples_lost_);
    for (const File& file : run_.dataset.listing.files) {
      const std::optional<sample::ShardIndexKind> kind = sample::shard_index_kind(file.path.name());
      // The check has marked the indexes that it could read.
      if (samples_lost_.empty() || !kind || (run_.ledger.marks_of(file.path.text()) & mark::kUnderstood) == 0)
        continue;
      const auto corrected = [&run = run_, samples_lost, kind = *kind,
                              path = file.path.text()](const io::File& index) {
        const bool may_be_index =
            kind != sample::ShardIndexKind::kWids ||
            sample::starts_as_wids_index(index.read(0, sample::kStartOfWidsIndex).bytes());
        if (!may_be_index) return std::optional<std::string>();
        return sample::corrected_shard_index(kind, io::name_of(path), index.read(0, index.size()).bytes(),
                                             shards_below(run, io::folder_of(path), *samples_lost));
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
  const std::map<Location, Cause>& bad_;
  std::vector<PlannedStep> steps_;
  std::map<std::string, Reason> refused_;
  std::vector<Finding> warnings_;
  Shifts shifts_;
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
  std::map<Location, Cause> bad;
  run.findings.for_each_bad_item([&](const BadItem& item) {
    if (has_trait(item.cause, trait::kCleanable))
      bad.emplace(
          Location{std::string(item.path), std::string(item.database), std::optional<std::string>(item.key)},
          item.cause);
  });

  // The samples of a container that cannot be rewritten stay, and so do their partners. The plan is then made
  // again without them.
  while (!bad.empty()) {
    std::set<Location> samples;
    for (const auto& [location, cause] : bad) samples.insert(location);
    Planner planner(run, covered, bad);
    std::vector<PlannedStep> plan = planner.plan(contents.trace_removal(samples));
    for (const auto& [path, reason] : planner.refused())
      run.findings.add(finding_with(Cause::kCannotClean, path, {reason}));
    if (planner.refused().empty()) {
      if (report_obstacles(run, plan, quarantine) || report_doubts(run, covered, plan, planner.shifts()))
        return {};
      for (const Finding& warning : planner.warnings()) run.findings.add(warning);
      return plan;
    }
    if (std::erase_if(bad, [&](const auto& each) { return planner.refused().contains(each.first.path); }) ==
        0)
      break;
  }
  return {};
}

}  // namespace dsverify::recover
