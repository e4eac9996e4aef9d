// Finds what a dataset should hold, and has the Mender see to it.
#include <filesystem>

#include "io/atomic_file.hpp"
#include "io/path.hpp"
#include "recover/destination.hpp"
#include "recover/mender.hpp"
#include "recover/recover.hpp"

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

// The manifests inside a copy, as the destination's. Empty unless they are all whole.
Manifests manifests_of(Run& run, const Dataset& copy, uint64_t& ungoverned) {
  const Options defaults;
  Findings findings(defaults, run.runtime.io.tmp_dir);
  Run reading{run.runtime, findings,
              copy.single_file.empty() ? Dataset::of_folder(copy.root)
                                       : Dataset::of_file(copy.on_disk(copy.single_file))};
  Manifests manifests = find_manifests(reading, "");
  for (const File& file : reading.dataset.listing.files) {
    const auto governs = [&](const Manifest& manifest) { return manifest.governs(file.path); };
    if (std::none_of(manifests.begin(), manifests.end(), governs)) ++ungoverned;
  }
  for (const Manifest& manifest : manifests) {
    if (manifest.reader) consult(reading, manifest.path, [&] { manifest.reader->read_all(); });
  }
  std::erase_if(manifests, [](const Manifest& manifest) { return !manifest.prefix.empty(); });
  if (!findings.clean()) return {};
  if (!copy.single_file.empty() && !manifests.empty()) {
    const std::string& name = run.dataset.single_file;
    manifests[0].scope = name.empty() ? copy.single_file : name;
  }
  return manifests;
}

// They go first, so that a run that is interrupted leaves a dataset which says what it lacks.
void copy_manifests(const Dataset& dataset, const Manifests& manifests) {
  for (const Manifest& manifest : manifests) {
    const std::string name = manifest.one_file ? manifest.scope + std::string(kSidecarSuffix)
                                               : io::join(manifest.scope, kManifestName);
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
  }
}

Targets targets_of(const Dataset& dataset, const Manifests& manifests) {
  Targets targets;
  for (const Manifest& manifest : manifests) {
    for (const manifest::Entry& entry : manifest.contents().files) {
      if (const auto path = manifest.to_dataset(entry.path))
        targets.try_emplace(*path, Target{*path, *path, dataset.listing.find(*path), &entry, &manifest});
    }
  }
  std::map<std::string, const File*> unlisted_by_form;
  for (const File& file : dataset.listing.files) {
    if (!targets.contains(std::string(file.path))) unlisted_by_form.emplace(io::composed(file.path), &file);
  }
  for (auto& [path, target] : targets) {
    if (target.present != nullptr || unlisted_by_form.empty()) continue;
    if (const auto renamed = unlisted_by_form.extract(io::composed(path))) {
      target.present = renamed.mapped();
      target.path = target.present->path;
    }
  }
  return targets;
}

verify::Covered extent_of(const Targets& targets) {
  verify::Covered covered{.files = targets.size()};
  for (const auto& [path, target] : targets) {
    if (target.expected->container) covered.records += target.expected->container->records;
    if (target.expected->pages) covered.phases.insert(verify::Phase::kSweep);
  }
  return covered;
}

void mend(Run& run, const Manifests& manifests, const Targets& targets, Mender& mender) {
  std::vector<const Target*> small;
  for (const auto& [path, target] : targets) {
    if (target.present != nullptr)
      run.runtime.plan(target.expected->pages ? target.expected->pages->covered : target.expected->size);
    if (!target.expected->pages) small.push_back(&target);
  }
  for (const auto& listed : targets) {
    const Target& target = listed.second;
    if (target.expected->pages) consult(run, target.manifest->path, [&] { mender.mend_large(target); });
  }
  for (const Manifest& manifest : manifests) {
    for (const std::string& folder : verify::empty_folders(manifest.contents())) {
      if (const std::optional<std::string> path = manifest.to_dataset(folder)) mender.make_folder(*path);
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
    return manifests[0].prefix.empty() && !io::Stamp::of(dataset.default_manifest());
  if (!manifests.empty() && manifests.back().scope == dataset.single_file) return false;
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
    if (!manifest.reader && !manifest.failed)
      throw UsageError("repair needs a dsverify manifest: a list of checksums has no extents");
    if (manifest.reader && manifest.scope == run.dataset.single_file)
      report.dataset_id = hash::labelled(manifest.contents().dataset_id);
  }
  report.coverage.manifest = true;
  report.coverage.hash = "sha256";

  const Targets targets = targets_of(run.dataset, manifests);
  Mender mender(run, targets, std::move(copies), options.dry_run);
  try {
    if (adopted && !options.dry_run) copy_manifests(run.dataset, manifests);
    mend(run, manifests, targets, mender);
  } catch (const io::Error& error) {
    if (error.access() != io::Error::Access::kWrite) throw;
    run.findings.add({Cause::kRepairStopped, "", error.path() + ": " + error.code().message()});
  }
  report.repair = mender.summary();
  verify::Covered covered = extent_of(targets);
  if (options.dry_run || !run.findings.clean()) return covered;

  // What copying cannot mend, such as an image that does not belong.
  run.dataset = Dataset::locate(run.dataset.on_disk(run.dataset.single_file));
  list_dataset(run, manifests, options.manifest);
  verify::take_inventory(run, manifests, {});
  covered.phases.insert(verify::Phase::kSurvey);
  return covered;
}

}  // namespace dsverify::recover
