// Finds what a dataset should hold, and has the Mender see to it.
#include <filesystem>

#include "io/atomic_file.hpp"
#include "io/path.hpp"
#include "recover/destination.hpp"
#include "recover/mender.hpp"

namespace dsverify {
namespace recover {
namespace {

namespace fs = std::filesystem;
using verify::Dataset;
using verify::Manifest;
using verify::Manifests;
using verify::Operation;

// One that is absent takes the form of its first copy.
Dataset locate_destination(const std::string& path, const RepairOptions& options) {
  std::error_code ignored;
  if (fs::exists(path, ignored)) return Dataset::locate(path);
  const bool one_file =
      io::name_of(path) == verify::kDataFileName || !Dataset::locate(options.from[0]).single_file.empty();
  return one_file ? Dataset::of_file(path) : Dataset::of_folder(path);
}

void list_if_present(Operation& operation, const Manifests& manifests, const std::string& chosen) {
  if (io::Stamp::of(operation.dataset.on_disk(operation.dataset.single_file)))
    verify::list_dataset(operation, manifests, chosen);
}

Manifests find_manifests(Operation& operation, const std::string& chosen) {
  Manifests manifests = verify::find_main_manifest(operation, chosen);
  list_if_present(operation, manifests, chosen);
  if (chosen.empty()) verify::add_nested_manifests(operation, manifests);
  return manifests;
}

// The manifests inside a copy, as the destination's. Empty unless they are all whole.
Manifests manifests_of(Operation& operation, const Dataset& copy, uint64_t& ungoverned) {
  Manifests manifests;
  const Report report = Operation::run(
      copy.on_disk(copy.single_file), {.monitor = &operation.io.monitor}, [&](Operation& reading) {
        manifests = find_manifests(reading, "");
        const std::vector<verify::File>& files = reading.dataset.listing.files;
        ungoverned =
            static_cast<uint64_t>(std::count_if(files.begin(), files.end(), [&](const verify::File& file) {
              return std::none_of(manifests.begin(), manifests.end(),
                                  [&](const Manifest& manifest) { return manifest.governs(file.path); });
            }));
        for (const Manifest& manifest : manifests) {
          if (manifest.reader) verify::consult(reading, manifest.path, [&] { manifest.reader->read_all(); });
        }
      });
  std::erase_if(manifests, [](const Manifest& manifest) { return !manifest.prefix.empty(); });
  if (report.verdict != Verdict::kOk) return {};
  if (!copy.single_file.empty() && !manifests.empty()) {
    const std::string& name = operation.dataset.single_file;
    manifests[0].scope = name.empty() ? copy.single_file : name;
  }
  return manifests;
}

// They go first, so that a run that is interrupted leaves a dataset which says what it lacks.
void copy_manifests(const Dataset& dataset, const Manifests& manifests) {
  for (const Manifest& manifest : manifests) {
    const std::string name = manifest.one_file ? manifest.scope + std::string(verify::kSidecarSuffix)
                                               : io::join(manifest.scope, verify::kManifestName);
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
  std::map<std::string, const verify::File*> unlisted_by_form;
  for (const verify::File& file : dataset.listing.files) {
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

void mend(Operation& operation, const Manifests& manifests, const Targets& targets, Mender& mender) {
  Coverage& coverage = operation.report.coverage;
  coverage.files = targets.size();
  std::vector<const Target*> small;
  for (const auto& [path, target] : targets) {
    if (target.present != nullptr)
      operation.plan(target.expected->pages ? target.expected->pages->covered : target.expected->size);
    if (target.expected->database) coverage.records += target.expected->database->records;
    if (!target.expected->pages) small.push_back(&target);
  }
  for (const auto& listed : targets) {
    const Target& target = listed.second;
    if (target.expected->pages)
      verify::consult(operation, target.manifest->path, [&] { mender.mend_large(target); });
  }
  for (const Manifest& manifest : manifests) {
    for (const std::string& folder : verify::empty_folders(manifest.contents())) {
      if (const std::optional<std::string> path = manifest.to_dataset(folder)) mender.make_folder(*path);
    }
  }
  mender.mend_small(small);
}

// Returns whether `sources` are now to be copied into the dataset. One that has files and no manifest
// may be other data, which the copies' manifest would overwrite.
bool adopt_manifests(Operation& operation, const RepairOptions& options, const std::vector<Dataset>& copies,
                     Manifests& manifests) {
  const Dataset& dataset = operation.dataset;
  if (!dataset.listing.files.empty() || !operation.findings.clean()) return false;
  if (!options.manifest.empty())
    return manifests[0].prefix.empty() && !io::Stamp::of(dataset.default_manifest());
  if (!manifests.empty() && manifests.back().scope == dataset.single_file) return false;
  for (const Dataset& copy : copies) {
    uint64_t ungoverned = 0;
    Manifests theirs = manifests_of(operation, copy, ungoverned);
    if (theirs.size() <= manifests.size()) continue;
    manifests = std::move(theirs);
    if (ungoverned != 0) operation.findings.add({.cause = Cause::kNotCopied, .count = ungoverned});
    return true;
  }
  return false;
}

void repair(Operation& operation, const RepairOptions& options) {
  operation.report.repair = RepairSummary{options.dry_run};
  std::vector<Dataset> copies;
  for (const std::string& path : options.from) {
    try {
      copies.push_back(Dataset::locate(path));
    } catch (const io::Error& error) {
      throw UsageError("--from " + printable(path) + ": " + error.code().message());
    }
  }
  Manifests manifests = find_manifests(operation, options.manifest);
  const bool adopted = adopt_manifests(operation, options, copies, manifests);
  if (manifests.empty()) return operation.findings.add({Cause::kNoManifestToRepairBy});
  for (const Manifest& manifest : manifests) {
    if (!manifest.reader && !manifest.failed)
      throw UsageError("repair needs a dsverify manifest: a list of checksums has no extents");
    if (manifest.reader && manifest.scope == operation.dataset.single_file)
      operation.report.dataset_id = hash::labelled(manifest.contents().dataset_id);
  }
  operation.report.coverage.manifest = true;
  operation.report.coverage.hash = "sha256";

  const Targets targets = targets_of(operation.dataset, manifests);
  Mender mender(operation, targets, std::move(copies), options.dry_run);
  try {
    if (adopted && !options.dry_run) copy_manifests(operation.dataset, manifests);
    mend(operation, manifests, targets, mender);
  } catch (const io::Error& error) {
    if (error.access() != io::Error::Access::kWrite) throw;
    operation.findings.add({Cause::kRepairStopped, "", error.path() + ": " + error.code().message()});
  }
  operation.report.repair = mender.summary();
  if (options.dry_run || !operation.findings.clean()) return;

  // What copying cannot mend, such as an image that does not belong.
  operation.dataset = Dataset::locate(operation.dataset.on_disk(operation.dataset.single_file));
  verify::list_dataset(operation, manifests, options.manifest);
  verify::take_inventory(operation, manifests, {});
}

}  // namespace
}  // namespace recover

Report repair(const std::string& dataset, const RepairOptions& options) {
  if (options.from.empty()) throw UsageError("repair needs a copy to take pieces --from");
  RepairOptions uncached = options;
  // What the cache holds is no proof of what the drive does.
  uncached.direct = true;
  return verify::Operation::run(
      dataset, uncached, [&](verify::Operation& operation) { recover::repair(operation, options); },
      [&](const std::string& path) { return recover::locate_destination(path, options); });
}

}  // namespace dsverify
