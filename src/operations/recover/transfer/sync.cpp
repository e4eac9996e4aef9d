#include "operations/recover/transfer/sync.hpp"

#include <filesystem>

#include "core/io/folders.hpp"
#include "core/io/path.hpp"
#include "operations/recover/journal/change.hpp"
#include "operations/recover/journal/manifests.hpp"
#include "operations/recover/journal/side_files.hpp"
#include "operations/recover/transfer/mender.hpp"
#include "operations/recover/transfer/origin.hpp"
#include "operations/recover/transfer/room.hpp"
#include "operations/recover/transfer/sync_plan.hpp"

namespace dsverify::recover {
namespace {

namespace fs = std::filesystem;

void require_apart(const Dataset& source, const Dataset& destination) {
  if (source.remote) return;
  const auto real = [](const Dataset& dataset) {
    std::error_code ignored;
    return fs::weakly_canonical(fs::absolute(dataset.on_disk(dataset.single_file), ignored), ignored) / "";
  };
  const std::string from = real(source);
  const std::string to = real(destination);
  if (from.starts_with(to) || to.starts_with(from))
    throw UsageError("the source and the dataset have to lie apart");
}

class Syncing {
 public:
  Syncing(Run& run, const SyncOrder& order, SyncSummary& summary)
      : run_(run), order_(order), summary_(summary), installed_(run, &order.version) {}

  // Says whether nothing stands in the way.
  bool plan() {
    const Manifests& version = order_.version;
    if (installed_.stranger() && version.front().scope.path.empty()) {
      run_.findings.add({Cause::kHoldsOtherDatasets, "", *installed_.stranger()});
      return false;
    }
    run_.dataset = run_.dataset.unlisted();
    list_if_present(run_, version, "");
    targets_ = targets_of(run_.dataset, version);
    leave_out_version_control(run_, targets_);
    SyncPlan& plan = plan_.emplace(run_, order_.sources.front(), version, installed_, targets_,
                                   order_.discards, order_.fetched);
    return has_no_faults() && (plan.is_empty() || (require_unused(run_, plan.paths()) && require_room(plan)));
  }

  verify::Covered covered() const { return extent_of(targets_); }

  void carry_out() {
    if (!plan_) return;
    std::vector<Target> known = plan_->is_same_version() ? std::vector<Target>() : installed_.files();
    std::copy_if(targets_.begin(), targets_.end(), std::back_inserter(known),
                 [](const Target& target) { return target.file != nullptr; });
    Spares spares(run_, std::move(known));
    Supply supply(run_, order_.sources, &spares);
    if (summary_.dry_run) supply.only_count();
    Mender mender(run_, supply, {.dry_run = summary_.dry_run, .if_lacking = Cause::kDamagedAtSource});
    const auto sum_up = [&] {
      summary_.files_written += mender.files();
      summary_.bytes_written += mender.bytes();
      summary_.bytes_fetched += supply.bytes_fetched();
    };
    try {
      summary_.dry_run ? pretend(*plan_, mender) : write(*plan_, mender);
    } catch (...) {
      sum_up();
      throw;
    }
    sum_up();
  }

 private:
  bool has_no_faults() const { return run_.findings.count_of_faults() == faults_before_; }

  // With nothing to keep and no room for two versions, the old one makes way first.
  bool require_room(SyncPlan& plan) {
    Demand demand{plan.needs, plan.bytes_of_manifests(), bytes_to_keep(run_.dataset, plan.steps())};
    std::optional<Finding> lack = lack_of_room(run_.dataset, demand);
    if (lack && order_.discards) {
      plan.write_in_place();
      demand.removed_first = plan.removals;
      lack = lack_of_room(run_.dataset, demand);
    }
    if (lack) run_.findings.add(*lack);
    return !lack;
  }

  void count_moves_and_removals(const SyncPlan& plan) {
    std::set<Bytes> moved;
    for (const auto& [to, from] : plan.moves) {
      const bool was_fetched = order_.fetched != nullptr && order_.fetched->contains(to);
      ++(was_fetched ? summary_.files_written : summary_.files_moved);
      if (was_fetched) summary_.bytes_written += order_.version.entry_of(to)->size;
      moved.insert(from);
    }
    for (const Step& step : plan.removals) summary_.files_removed += moved.contains(step.path) ? 0U : 1U;
  }

  void pretend(SyncPlan& plan, Mender& mender) {
    mender.stage(plan.needs);
    mender.write_the_rest(plan.needs);
    count_moves_and_removals(plan);
    note_kept(run_, files_to_keep(run_.dataset, plan.steps()), Cause::kToBeReplaced);
    if (!plan.is_empty() || run_.dataset.unfinished(Work::kSync)) run_.findings.add({Cause::kSyncNeeded});
  }

  void write(SyncPlan& plan, Mender& mender) {
    const Dataset& dataset = run_.dataset;
    stage_moves(dataset, plan.needs, plan.moves);
    mender.stage(plan.needs);
    // Part of a new version is worse than all of the old one.
    if (!has_no_faults() && !plan.is_same_version()) return remove_scratch_files(dataset);
    plan.stage_manifests();
    const Journal journal{.steps = plan.steps(),
                          .is_only_a_start = plan.adds_directly && !plan.is_same_version()};
    if (!commit(run_, journal, plan.keeping())) return;
    count_moves_and_removals(plan);
    copy_manifests(dataset, order_.version);
    for (const std::string& folder : plan.new_folders) io::make_folders(dataset.on_disk(folder));
    mender.write_the_rest(plan.needs);
    if (!has_no_faults()) return;
    end_all_work(dataset);
    remove_abandoned_files(dataset);
  }

  Run& run_;
  const SyncOrder& order_;
  SyncSummary& summary_;
  uint64_t faults_before_ = run_.findings.count_of_faults();
  Installed installed_;
  std::vector<Target> targets_;
  std::optional<SyncPlan> plan_;
};

bool is_in_sync(Run& run, const Manifests& version) {
  const Dataset& dataset = run.dataset;
  const auto is_there = [&](const Manifest& manifest) { return is_in_place(dataset, manifest); };
  return std::all_of(version.begin(), version.end(), is_there) &&
         !io::Stamp::of(dataset.journal(Work::kSync)) && !io::Stamp::of(dataset.journal(Work::kUndo)) &&
         (version.front().scope.path == dataset.single_file || Installed(run, &version).is(version));
}

// The folder is the lock, so it has to be made first; but not for a dataset that will not fit.
bool may_make_folder(Run& run, const SyncOrder& order, SyncSummary& summary) {
  if (io::Stamp::of(run.dataset.root)) return true;
  Visit trial(run.runtime, run.dataset.unlisted());
  // Another rank may have made it meanwhile. A plan that was made without the lock then means nothing.
  if (Syncing(trial.run, order, summary).plan() || io::Stamp::of(run.dataset.root)) return true;
  // This time the obstacles are reported, unless the user has overruled them.
  return Syncing(run, order, summary).plan();
}

// Says whether there is something to sync, and then the lock is a writer's. The ranks of a job start
// together, and all but the first find that it has done the work, so they do not wait to write.
bool wait_for_turn(Run& run, const SyncOrder& order, jobs::DatasetLock& lock) {
  using Role = jobs::DatasetLock::Role;
  const Monitor* monitor = &run.runtime.io.monitor;
  for (lock = jobs::DatasetLock(run.dataset);; jobs::DatasetLock::pause(monitor)) {
    if (!lock.try_to_become(order.when == When::kAlways ? Role::kWriter : Role::kChecker)) continue;
    if (order.when == When::kAlways) return true;
    if (is_in_sync(run, order.version)) return false;
    if (lock.try_to_become(Role::kWriter)) return true;
  }
}

}  // namespace

Dataset destination_for(const Dataset& source, const std::string& path) {
  std::error_code ignored;
  const bool is_folder = fs::is_directory(path, ignored) || path.ends_with('/');
  Dataset destination =
      source.single_file.empty() && (is_folder || io::name_of(path) != container::kDataFileName)
          ? Dataset::of_folder(path)
          : Dataset::of_file(is_folder ? io::join(path, source.single_file) : path);
  if (source.single_file.empty() != destination.single_file.empty() ||
      (fs::exists(destination.root, ignored) && !fs::is_directory(destination.root, ignored)))
    throw UsageError("one of the source and the dataset is a folder, and the other a file");
  require_apart(source, destination);
  return destination;
}

Manifests find_version(Run& run, const Dataset& source, const std::string& chosen, const Opening& opening) {
  Run there{run.runtime, run.findings, source.unlisted()};
  uint64_t ungoverned = 0;
  Manifests version = manifests_to_copy(there, run.dataset, chosen, opening, ungoverned);
  if (run.findings.count_of_faults() != 0) return {};
  if (version.empty()) run.findings.add({Cause::kNothingToSyncBy, "", source.on_disk(source.single_file)});
  if (version.empty() || ungoverned == 0) return version;
  run.findings.add({.cause = Cause::kNotCopied, .count = ungoverned});
  return {};
}

std::optional<verify::Covered> sync(Run& run, const SyncOrder& order, jobs::DatasetLock& lock,
                                    Report& report) {
  const Manifests& version = order.version;
  SyncSummary& summary = report.sync ? *report.sync : report.sync.emplace();
  verify::Covered covered;
  if (!summary.dry_run && order.fetched == nullptr) {
    if (!may_make_folder(run, order, summary)) return covered;
    io::make_folders(run.dataset.root);
    if (!wait_for_turn(run, order, lock)) {
      copy_manifests(run.dataset, version);
      return std::nullopt;
    }
    if (!finish_earlier_work(run)) return covered;
  }
  {
    Syncing syncing(run, order, summary);
    if (!syncing.plan()) return covered;
    covered = syncing.covered();
    syncing.carry_out();
  }
  if (summary.dry_run || !run.findings.clean()) return covered;
  // A new commit may have the files of the old one, and then no step has recorded it.
  if (order.fetched != nullptr)
    Origin::write(run.dataset, order.sources.front(), version,
                  run.dataset.on_disk(run.dataset.side_file(side::kOrigin)));
  report_what_is_left(run, version, "", report.coverage);
  warn_if_above_disagrees(run, version.front());
  covered.phases.insert(verify::Phase::kSurvey);
  return covered;
}

}  // namespace dsverify::recover
