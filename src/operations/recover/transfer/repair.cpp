// Finds what a dataset should hold, and has the Mender see to it.
#include "operations/recover/transfer/repair.hpp"

#include <filesystem>
#include <set>

#include "core/io/folders.hpp"
#include "core/io/path.hpp"
#include "integrity/remote/address.hpp"
#include "integrity/verify/roll_call.hpp"
#include "operations/jobs/dataset_lock.hpp"
#include "operations/recover/journal/change.hpp"
#include "operations/recover/journal/destination.hpp"
#include "operations/recover/journal/manifests.hpp"
#include "operations/recover/transfer/manifest_mending.hpp"
#include "operations/recover/transfer/mender.hpp"
#include "operations/recover/transfer/room.hpp"

namespace dsverify::recover {
namespace {

namespace fs = std::filesystem;
// The manifests inside a copy, as the destination's. Empty unless they are all whole.
Manifests manifests_of(Run& run, const Dataset& copy, uint64_t& ungoverned) {
  Visit visit(run.runtime, copy.unlisted());
  Manifests manifests = manifests_to_copy(visit.run, run.dataset, "", {}, ungoverned);
  return visit.findings.clean() ? std::move(manifests) : Manifests();
}

void warn_if_copy_is_another_version(Run& run, const Manifest& ours, const Dataset& copy) {
  const std::string part = copy.on_disk(copy.single_file.empty() ? ours.scope.path : copy.single_file);
  // Of a remote copy, only the main manifest is fetched for this.
  if (copy.remote ? part != copy.on_disk(copy.single_file) : !io::Stamp::of(part)) return;
  Visit visit(run.runtime, copy.remote ? copy.unlisted() : Dataset::locate(part));
  for (Manifest& theirs : find_main_manifest(visit.run, "").release()) {
    if (ours.failure || theirs.failure || theirs.scope.one_file != ours.scope.one_file) continue;
    theirs.scope = ours.scope;
    std::optional<Finding> finding = disagreement(ours, theirs, ours.scope);
    if (!finding) continue;
    finding->cause = Cause::kSourceDiffers;
    finding->detail = theirs.path;
    run.findings.add(*finding);
  }
}

// A backup has the right bytes too, and is not to be taken apart.
bool is_misplaced(const Dataset& dataset, const std::vector<Dataset>& copies, const std::string& path,
                  Bytes listed) {
  std::error_code ignored;
  const std::string real = fs::weakly_canonical(dataset.on_disk(path), ignored);
  const auto holds_it = [&](const Dataset& copy) {
    if (copy.remote) return false;
    const std::string place = fs::canonical(copy.on_disk(copy.single_file), ignored);
    return real == place || io::relative_to(place, real).has_value();
  };
  return io::extension_of(path) == io::extension_of(listed) &&
         std::none_of(copies.begin(), copies.end(), holds_it);
}

// The files whose bytes lie under another name.
Moves find_moves(Run& run, const Manifests& manifests, const std::vector<Target>& targets,
                 const std::vector<Dataset>& copies) {
  const Dataset& dataset = run.dataset;
  const auto present = static_cast<size_t>(std::count_if(
      targets.begin(), targets.end(), [](const Target& target) { return target.file != nullptr; }));
  if (present == targets.size() || present == dataset.listing.files.size()) return {};
  const verify::Selection selection{.skips_version_control = true};
  Moves moves;
  for (const auto& [listed, file] : verify::trace_moves(verify::RollCall(run, manifests, selection))) {
    const std::string from = file->path.text();
    if (is_misplaced(dataset, copies, from, listed) && place_of(dataset, from).in_dataset == from)
      moves.emplace(listed, from);
  }
  return moves;
}

// One that cannot be reached is left out, if there is another.
std::vector<Dataset> reach_copies(Run& run, const RepairOptions& options, std::exception_ptr& unreached) {
  std::vector<Dataset> copies;
  for (const std::string& path : options.from) {
    try {
      copies.push_back(Dataset::reach(path, run.runtime.io));
    } catch (const io::Error& error) {
      throw UsageError("--from " + printable(remote::without_secrets(path)) + ": " + error.code().message());
    } catch (const io::Unreachable&) {
      unreached = std::current_exception();
    }
  }
  if (copies.empty()) std::rethrow_exception(unreached);
  return copies;
}

// Returns whether `manifests` are now to be copied into the dataset. One that has files and no manifest
// may be other data, which the copies' manifest would overwrite.
bool adopt_manifests(Run& run, const RepairOptions& options, const std::vector<Dataset>& copies,
                     Manifests& manifests) {
  const Dataset& dataset = run.dataset;
  if (!dataset.listing.files.empty() || !run.findings.clean()) return false;
  if (!options.manifest.empty())
    return manifests.front().prefix.empty() && !io::Stamp::of(dataset.default_manifest());
  if (!manifests.empty() && manifests.front().scope.path == dataset.single_file) return false;
  for (const Dataset& copy : copies) {
    uint64_t ungoverned = 0;
    Manifests theirs = manifests_of(run, copy, ungoverned);
    if (theirs.size() <= manifests.size()) continue;
    manifests = std::move(theirs);
    if (ungoverned != 0) run.findings.add({.cause = Cause::kNotCopied, .count = ungoverned});
    return true;
  }
  return false;
}

// Every file is mended that can be, whatever becomes of the others.
class Repairing {
 public:
  Repairing(Run& run, const Manifests& manifests, const std::vector<Target>& targets,
            const Moves& possible_moves, const RepairOptions& options)
      : run_(run),
        manifests_(manifests),
        options_(options),
        needs_(find_needs(run, manifests, targets, false)) {
    std::erase_if(needs_, [&](const Need& need) { return !require_patchable(run, need); });
    new_folders_ = find_absent_folders(run, manifests, needs_);
    plan_moves(possible_moves);
    // A folder of version control is left alone once it is there, so it has to come whole.
    const auto is_version_control = [](const Need& need) {
      return is_in_version_control(need.target->path());
    };
    if (std::none_of(needs_.begin(), needs_.end(), is_version_control))
      options.discard ? write_all_directly(needs_) : write_additions_directly(needs_);
  }

  // Returns how many files it has moved back.
  uint64_t carry_out(Mender& mender) {
    const Dataset& dataset = run_.dataset;
    if (!require_unused(run_, paths(), jobs_of_another_version())) return 0;
    // With nothing to keep, it mends as much as there is room for.
    const uint64_t to_keep = bytes_to_keep(dataset, steps());
    if (const std::optional<Finding> lack =
            to_keep != 0 ? lack_of_room(dataset, {needs_, 0, to_keep}) : std::nullopt) {
      run_.findings.add(*lack);
      return 0;
    }
    mender.stage(needs_);
    if (options_.dry_run) note_kept(run_, files_to_keep(dataset, steps()), Cause::kToBeReplaced);
    if (!options_.dry_run && !put_in_place()) return 0;
    for (const auto& [to, from] : moves_)
      run_.findings.add({options_.dry_run ? Cause::kMovable : Cause::kMovedBack, to, from});
    mender.write_the_rest(needs_);
    return moves_.size();
  }

 private:
  // A job that does not show its version is taken to have that of the dataset's own manifests.
  jobs::HolderFilter jobs_of_another_version() const {
    const std::string own = options_.manifest.empty() ? "" : fingerprint_of(Installed(run_).manifests());
    const bool leaves_own_version = !own.empty() && own != fingerprint_of(manifests_);
    std::vector<std::string> ids;
    for (const Manifest& manifest : manifests_) {
      if (manifest.reader) ids.push_back(hash::labelled(manifest.contents().dataset_id));
    }
    return [=](const jobs::Holder& job) { return job.version ? !job.has_one_of(ids) : leaves_own_version; };
  }

  std::set<std::string> paths() const {
    std::set<std::string> all = paths_of(removals_);
    for (const Need& need : needs_) all.insert(need.target->path());
    return all;
  }

  // A user may have moved an image to give it another class, so its old place is kept too.
  void plan_moves(const Moves& possible) {
    std::set<std::string, std::greater<>> old_folders;
    for (Need& need : needs_) {
      const auto move = possible.find(need.target->path());
      if (move == possible.end() || need.before.exists) continue;
      const auto& [to, from] = *moves_.insert(*move).first;
      need.state = Need::State::kMoved;
      removals_.push_back({.kind = Step::Kind::kRemove,
                           .path = from,
                           .before = Mark::of(run_.dataset.on_disk(from)),
                           .moved_to = to});
      for (Bytes folder = io::folder_of(from); !folder.empty(); folder = io::folder_of(folder))
        old_folders.emplace(folder);
    }
    // A folder that is left empty would count as one class more.
    for (const std::string& folder : old_folders) {
      if (!lists(manifests_, folder)) removals_.push_back({Step::Kind::kRemoveFolder, folder});
    }
  }

  // A moved file is kept without a copy, so it gets its new name before it loses the old one.
  std::vector<Step> steps() const {
    std::vector<Step> all = steps_of(run_.dataset, needs_);
    all.insert(all.end(), removals_.begin(), removals_.end());
    for (Step& step : all) step.keeps = !options_.discard;
    return all;
  }

  bool put_in_place() {
    const bool is_own = options_.manifest.empty() && manifests_.front().prefix.empty();
    Keeping keeping{options_.discard, is_own ? fingerprint_of(manifests_) : "", additions_of(needs_)};
    keeping.additions.insert(keeping.additions.end(), new_folders_.begin(), new_folders_.end());
    stage_moves(run_.dataset, needs_, moves_);
    if (!commit(run_, {.steps = steps(), .heeds_jobs = false}, keeping)) return false;
    for (const std::string& folder : new_folders_) io::make_folders(run_.dataset.on_disk(folder));
    return true;
  }

  Run& run_;
  const Manifests& manifests_;
  const RepairOptions& options_;
  std::vector<Need> needs_;
  std::vector<std::string> new_folders_;
  Moves moves_;
  std::vector<Step> removals_;  // of the files that are moved, and of their folders
};

void report_if_stopped(Run& run, const std::function<void()>& write) {
  try {
    write();
  } catch (const io::Error& error) {
    if (error.access() != io::Error::Access::kWrite) throw;
    run.findings.add({Cause::kRepairStopped, "", error.path() + ": " + error.code().message()});
  }
}

// Says whether the repair may go on.
bool prepare(Run& run, const std::vector<Dataset>& copies, const RepairOptions& options) {
  if (!io::Stamp::of(run.dataset.root)) return true;
  bool may_go_on = false;
  report_if_stopped(run, [&] {
    may_go_on = options.dry_run || finish_earlier_work(run);
    if (may_go_on && options.manifest.empty()) mend_manifests(run, copies, options);
  });
  return may_go_on;
}

// Throws UsageError for a manifest that nothing can be repaired by.
void name_version(const Run& run, const Manifests& manifests, Report& report) {
  for (const Manifest& manifest : manifests) {
    if (!manifest.reader && !manifest.failure)
      throw UsageError("repair needs a dsverify manifest: a list of checksums has no extents");
    if (manifest.reader && manifest.scope.path == run.dataset.single_file)
      report.dataset_id = hash::labelled(manifest.contents().dataset_id);
  }
  report.coverage.manifest = true;
  report.coverage.hash = "sha256";
}

}  // namespace

Dataset locate_destination(const std::string& path, const RepairOptions& options, io::Context& context) {
  std::error_code ignored;
  if (fs::exists(path, ignored)) return Dataset::locate(path);
  const bool one_file = io::name_of(path) == container::kDataFileName ||
                        !Dataset::reach(options.from[0], context).single_file.empty();
  return one_file ? Dataset::of_file(path) : Dataset::of_folder(path);
}

verify::Covered repair(Run& run, const RepairOptions& options, Report& report) {
  report.repair = RepairSummary{options.dry_run};
  std::exception_ptr unreached;
  const std::vector<Dataset> copies = reach_copies(run, options, unreached);
  jobs::DatasetLock lock(run.dataset);
  if (!options.dry_run) lock.become(jobs::DatasetLock::Role::kWriter, &run.runtime.io.monitor);
  if (!prepare(run, copies, options)) return {};
  Manifests manifests = find_manifests(run, options.manifest);
  const bool adopted = adopt_manifests(run, options, copies, manifests);
  if (manifests.empty()) {
    run.findings.add({Cause::kNoManifestToRepairBy});
    return {};
  }
  // A new dataset would add its files to any that a job is using around it.
  if (adopted && !require_unused(run, {usual_path_of(manifests.front())})) return {};
  name_version(run, manifests, report);

  for (const Dataset& copy : copies) {
    for (const Manifest& manifest : manifests) {
      if (!adopted || copies.size() > 1) warn_if_copy_is_another_version(run, manifest, copy);
    }
  }
  std::vector<Target> targets = targets_of(run.dataset, manifests);
  leave_out_version_control(run, targets);
  verify::Covered covered = extent_of(targets);
  Supply supply(run, copies);
  supply.note_unreachable(unreached);
  Mender mender(run, supply,
                {.dry_run = options.dry_run,
                 .leaves_part_of_file = true,
                 .if_mended = options.dry_run ? Cause::kRepairable : Cause::kRepaired});
  uint64_t moved = 0;
  report_if_stopped(run, [&] {
    // They go first, so that a run that is interrupted leaves a dataset which says what it lacks.
    if (adopted && !options.dry_run) copy_manifests(run.dataset, manifests);
    if (!options.dry_run) {
      io::make_folders(run.dataset.root);
      remove_abandoned_files(run.dataset);
    }
    moved = Repairing(run, manifests, targets, find_moves(run, manifests, targets, copies), options)
                .carry_out(mender);
    if (!options.dry_run && run.findings.count_of_faults() == 0) end_all_work(run.dataset);
  });
  for (const Manifest& manifest : manifests) warn_if_damaged_elsewhere(run, manifest);
  report.repair = {options.dry_run, moved + mender.files(), options.dry_run ? 0 : mender.bytes(),
                   mender.bytes()};
  if (options.dry_run || !run.findings.clean()) return covered;

  targets = std::vector<Target>();
  report_what_is_left(run, manifests, options.manifest, report.coverage);
  covered.phases.insert(verify::Phase::kSurvey);
  return covered;
}

}  // namespace dsverify::recover
