// Finds what a dataset should hold, and has the Mender see to it.
#include <filesystem>
#include <set>

#include "io/atomic_file.hpp"
#include "io/path.hpp"
#include "recover/destination.hpp"
#include "recover/manifests.hpp"
#include "recover/mender.hpp"
#include "recover/recover.hpp"
#include "remote/address.hpp"
#include "verify/roll_call.hpp"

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

// Takes the files that it has moved off the targets.
void move_back(Run& run, const Manifests& manifests, std::vector<Target>& targets,
               const std::vector<Dataset>& copies, Mender& mender) {
  const auto present = static_cast<size_t>(std::count_if(
      targets.begin(), targets.end(), [](const Target& target) { return target.file != nullptr; }));
  if (present == targets.size() || present == run.dataset.listing.files.size()) return;
  const verify::Selection everything;
  const verify::RollCall roll(run, manifests, everything);
  std::set<const manifest::Entry*> moved;
  for (const auto& [listed, file] : verify::trace_moves(roll)) {
    if (is_misplaced(run.dataset, copies, file->path.text(), listed) &&
        mender.move_back(file->path.text(), listed))
      moved.insert(roll.missing.at(listed).expected);
  }
  std::erase_if(targets, [&](const Target& target) { return moved.contains(target.expected); });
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
  Manifests manifests = find_manifests(run, options.manifest);
  const bool adopted = adopt_manifests(run, options, copies, manifests);
  if (manifests.empty()) {
    run.findings.add({Cause::kNoManifestToRepairBy});
    return {};
  }
  for (const Manifest& manifest : manifests) {
    if (!manifest.reader && !manifest.failure)
      throw UsageError("repair needs a dsverify manifest: a list of checksums has no extents");
    if (manifest.reader && manifest.scope.path == run.dataset.single_file)
      report.dataset_id = hash::labelled(manifest.contents().dataset_id);
  }
  report.coverage.manifest = true;
  report.coverage.hash = "sha256";

  for (const Dataset& copy : copies) {
    for (const Manifest& manifest : manifests) {
      if (!adopted || copies.size() > 1) warn_if_copy_is_another_version(run, manifest, copy);
    }
  }
  std::vector<Target> targets = targets_of(run.dataset, manifests);
  verify::Covered covered = extent_of(targets);
  Supply supply(run, copies);
  supply.note_unreachable(unreached);
  Mender mender(
      run, manifests, supply,
      {.dry_run = options.dry_run, .if_mended = options.dry_run ? Cause::kRepairable : Cause::kRepaired});
  try {
    // They go first, so that a run that is interrupted leaves a dataset which says what it lacks.
    if (adopted && !options.dry_run) copy_manifests(run.dataset, manifests);
    if (!options.dry_run) {
      for (const std::string& partial : run.dataset.partials)
        io::remove_if_abandoned(run.dataset.on_disk(partial));
    }
    move_back(run, manifests, targets, copies, mender);
    mender.mend(targets);
  } catch (const io::Error& error) {
    if (error.access() != io::Error::Access::kWrite) throw;
    run.findings.add({Cause::kRepairStopped, "", error.path() + ": " + error.code().message()});
  }
  report.repair = {options.dry_run, mender.files(), options.dry_run ? 0 : mender.bytes(), mender.bytes()};
  if (options.dry_run || !run.findings.clean()) return covered;

  targets = std::vector<Target>();
  report_what_is_left(run, manifests, options.manifest, report.coverage);
  covered.phases.insert(verify::Phase::kSurvey);
  return covered;
}

}  // namespace dsverify::recover
