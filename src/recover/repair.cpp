// Finds what a dataset should hold, and has the Mender see to it.
#include <filesystem>
#include <set>

#include "base/parallel.hpp"
#include "io/atomic_file.hpp"
#include "io/path.hpp"
#include "manifest/signature.hpp"
#include "recover/destination.hpp"
#include "recover/mender.hpp"
#include "recover/recover.hpp"
#include "verify/roll_call.hpp"

namespace dsverify::recover {
namespace {

namespace fs = std::filesystem;
void list_if_present(Run& run, const Manifests& manifests, const std::string& chosen) {
  if (io::Stamp::of(run.dataset.on_disk(run.dataset.single_file))) list_dataset(run, manifests, chosen);
}

Manifests find_manifests(Run& run, const std::string& chosen) {
  Manifests manifests = find_main_manifest(run, chosen);
  list_if_present(run, manifests, chosen);
  if (chosen.empty()) add_nested_manifests(run, manifests);
  return manifests;
}

// A second dataset, whose findings are not the command's.
struct Visit {
  Visit(Runtime& runtime, Dataset dataset)
      : findings(options, runtime.io.tmp_dir), run{runtime, findings, std::move(dataset)} {}

  const Options options{};
  Findings findings;
  Run run;
};

// The manifests inside a copy, as the destination's. Empty unless they are all whole.
Manifests manifests_of(Run& run, const Dataset& copy, uint64_t& ungoverned) {
  Visit visit(run.runtime, copy.single_file.empty() ? Dataset::of_folder(copy.root)
                                                    : Dataset::of_file(copy.on_disk(copy.single_file)));
  Manifests found = find_manifests(visit.run, "");
  for (const File& file : visit.run.dataset.listing.files) {
    if (found.governor(file.path.text()) == nullptr) ++ungoverned;
  }
  Manifests manifests;
  for (Manifest& manifest : std::move(found).release()) {
    if (manifest.reader) consult(visit.run, manifest.path, [&] { manifest.reader->read_all(); });
    if (!manifest.prefix.empty()) continue;
    if (!copy.single_file.empty() && !run.dataset.single_file.empty())
      manifest.scope.path = run.dataset.single_file;
    manifests.add(std::move(manifest));
  }
  return visit.findings.clean() ? std::move(manifests) : Manifests();
}

void warn_if_copy_is_another_version(Run& run, const Manifest& ours, const Dataset& copy) {
  const std::string part = copy.on_disk(copy.single_file.empty() ? ours.scope.path : copy.single_file);
  if (!io::Stamp::of(part)) return;
  Visit visit(run.runtime, Dataset::locate(part));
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

// They go first, so that a run that is interrupted leaves a dataset which says what it lacks.
void copy_manifests(const Dataset& dataset, const Manifests& manifests) {
  for (const Manifest& manifest : manifests) {
    const std::string name = manifest.scope.one_file ? manifest.scope.path + std::string(kSidecarSuffix)
                                                     : io::join(manifest.scope.path, kManifestName);
    const fs::path path = dataset.on_disk(name);
    // What lies behind a link is refused, file by file.
    if (place_of(dataset, name).in_dataset != name) continue;
    std::error_code ignored;
    fs::create_directories(path.parent_path(), ignored);
    io::AtomicFile file(path);
    Monitor uncounted;
    io::Context context{uncounted};
    const io::File original(manifest.path, context);
    for (uint64_t offset = 0; offset < original.size(); offset += 4 * kMiB)
      file.append(original.read(offset, 4 * kMiB).bytes());
    if (original.failure()) throw io::Error(io::Error::Access::kRead, manifest.path, EIO);
    file.commit();
    if (!io::Stamp::of(signature_of(manifest.path))) continue;
    io::AtomicFile signature(signature_of(path.native()));
    signature.append(io::read_start(signature_of(manifest.path), manifest::kLargestSignature));
    signature.commit();
  }
}

std::vector<Target> targets_of(const Dataset& dataset, const Manifests& manifests) {
  const std::vector<File>& files = dataset.listing.files;
  std::vector<Target> targets;
  targets.reserve(files.size());
  std::vector<bool> is_listed(files.size());
  manifests.for_each_entry(
      [&](const Manifest& manifest, const manifest::Entry& entry, const std::string& path) {
        const File* file = dataset.listing.find(path);
        if (file != nullptr) is_listed[static_cast<size_t>(file - files.data())] = true;
        targets.push_back({{file, &entry, &manifest}});
      });
  std::map<std::string, const File*> unlisted_by_form;
  for (size_t i = 0; i < files.size(); ++i) {
    if (!is_listed[i]) unlisted_by_form.emplace(io::composed(files[i].path.text()), &files[i]);
  }
  for (Target& target : targets) {
    if (target.file != nullptr || unlisted_by_form.empty()) continue;
    if (const auto renamed = unlisted_by_form.extract(io::composed(target.listed())))
      target.file = renamed.mapped();
  }
  return targets;
}

verify::Covered extent_of(const std::vector<Target>& targets) {
  verify::Covered covered{.files = targets.size()};
  for (const Target& target : targets) {
    if (target.expected->container) covered.records += target.expected->container->records;
    if (target.expected->pages) covered.phases.insert(verify::Phase::kSweep);
  }
  return covered;
}

// A backup has the right bytes too, and is not to be taken apart.
bool is_misplaced(const Dataset& dataset, const std::vector<Dataset>& copies, const std::string& path,
                  Bytes listed) {
  std::error_code ignored;
  const std::string real = fs::weakly_canonical(dataset.on_disk(path), ignored);
  const auto holds_it = [&](const Dataset& copy) {
    const std::string place = fs::canonical(copy.on_disk(copy.single_file), ignored);
    return real == place || io::relative_to(place, real);
  };
  return io::extension_of(path) == io::extension_of(listed) &&
         std::none_of(copies.begin(), copies.end(), holds_it);
}

// Takes the files that it has moved off the targets.
void move_back(Run& run, const Manifests& manifests, std::vector<Target>& targets, Mender& mender) {
  const auto present = static_cast<size_t>(std::count_if(
      targets.begin(), targets.end(), [](const Target& target) { return target.file != nullptr; }));
  if (present == targets.size() || present == run.dataset.listing.files.size()) return;
  const verify::Selection everything;
  const verify::RollCall roll(run, manifests, everything);
  std::set<const manifest::Entry*> moved;
  for (const auto& [listed, file] : verify::trace_moves(roll)) {
    if (is_misplaced(run.dataset, mender.copies(), file->path.text(), listed) &&
        mender.move_back(file->path.text(), listed))
      moved.insert(roll.missing.at(listed).expected);
  }
  std::erase_if(targets, [&](const Target& target) { return moved.contains(target.expected); });
}

void mend(Run& run, const Manifests& manifests, const std::vector<Target>& targets, Mender& mender) {
  std::vector<const Target*> small;
  std::vector<const Target*> large;
  for (const Target& target : targets) {
    if (target.file != nullptr)
      run.runtime.plan(target.expected->pages ? target.expected->pages->covered : target.expected->size);
    (target.expected->pages ? large : small).push_back(&target);
  }
  const auto mend_large = [&](size_t i) {
    consult(run, large[i]->manifest->path, [&] { mender.mend_large(*large[i]); });
  };
  // One at a time, so that a disk sees one stream; unless it is the calls that take the time.
  size_t next = 0;
  while (next < large.size() && !parallel::calls_are_slow()) mend_large(next++);
  parallel::for_each_index(
      large.size() - next, [&](size_t i) { mend_large(next + i); }, parallel::kWaitsOnCalls);
  for (const Manifest& manifest : manifests) {
    for (const std::string& folder : verify::empty_folders(manifest)) {
      if (manifests.governor(folder) == &manifest) mender.make_folder(folder);
    }
  }
  mender.mend_small(small);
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

Dataset locate_destination(const std::string& path, const RepairOptions& options) {
  std::error_code ignored;
  if (fs::exists(path, ignored)) return Dataset::locate(path);
  const bool one_file =
      io::name_of(path) == container::kDataFileName || !Dataset::locate(options.from[0]).single_file.empty();
  return one_file ? Dataset::of_file(path) : Dataset::of_folder(path);
}

verify::Covered repair(Run& run, const RepairOptions& options, Report& report) {
  report.repair = RepairSummary{options.dry_run};
  std::vector<Dataset> copies;
  for (const std::string& path : options.from) {
    try {
      copies.push_back(Dataset::locate(path));
    } catch (const io::Error& error) {
      throw UsageError("--from " + printable(path) + ": " + error.code().message());
    }
  }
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
  Mender mender(run, manifests, std::move(copies), options.dry_run);
  try {
    if (adopted && !options.dry_run) copy_manifests(run.dataset, manifests);
    if (!options.dry_run) {
      for (const std::string& partial : run.dataset.partials)
        io::remove_if_abandoned(run.dataset.on_disk(partial));
    }
    move_back(run, manifests, targets, mender);
    mend(run, manifests, targets, mender);
  } catch (const io::Error& error) {
    if (error.access() != io::Error::Access::kWrite) throw;
    run.findings.add({Cause::kRepairStopped, "", error.path() + ": " + error.code().message()});
  }
  report.repair = mender.summary();
  if (options.dry_run || !run.findings.clean()) return covered;

  // What copying cannot mend, such as an image that does not belong.
  targets = std::vector<Target>();
  run.dataset.listing = {};
  Run afterwards{run.runtime, run.findings, Dataset::locate(run.dataset.on_disk(run.dataset.single_file))};
  list_dataset(afterwards, manifests, options.manifest);
  report.coverage.unopened = verify::take_inventory(afterwards, manifests, {}).ungoverned.size();
  report.coverage.excluded = afterwards.dataset.listing.excluded;
  covered.phases.insert(verify::Phase::kSurvey);
  return covered;
}

}  // namespace dsverify::recover
