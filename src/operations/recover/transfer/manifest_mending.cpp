#include "operations/recover/transfer/manifest_mending.hpp"

#include "operations/recover/journal/change.hpp"
#include "operations/recover/journal/manifests.hpp"
#include "operations/recover/journal/side_files.hpp"

namespace dsverify::recover {
namespace {

// Another version's manifest would revert the dataset. Where ours can still be opened, its checksum settles
// it. Otherwise it has to be the start of theirs, or as long and mostly alike; zeros may stand for anything.
bool is_damaged_form_of(Run& run, const std::string& ours, const Manifest& theirs) {
  if (const Manifest opened = open_manifest(ours, {}, run.runtime.io.tmp_dir); opened.reader)
    return opened.checksum == theirs.checksum;
  const io::LocalFile file(ours, run.runtime.io);
  if (file.size() > theirs.reader->size()) return false;
  uint64_t unlike = 0;
  for (uint64_t offset = 0; offset < file.size(); offset += kMiB) {
    const io::Chunk chunk = file.read(offset, kMiB);
    const std::string right = theirs.reader->read_range(offset, chunk.bytes().size());
    for (size_t i = 0; i < right.size(); ++i)
      unlike += chunk.bytes()[i] != right[i] && chunk.bytes()[i] != '\0' ? 1U : 0U;
  }
  return unlike == 0 || (file.size() == theirs.reader->size() && unlike < file.size() / 2);
}

std::optional<Manifest> find_whole_form(Run& run, const std::string& path,
                                        const std::vector<Dataset>& copies) {
  const std::string ours = run.dataset.on_disk(path);
  for (const Dataset& copy : copies) {
    const std::string there =
        ours == run.dataset.default_manifest() ? copy.default_manifest() : copy.on_disk(path);
    try {
      Visit visit(run.runtime, copy.unlisted());
      Manifest theirs =
          open_manifest(there, {.remote = copy.remote, .to_be_copied = true}, run.runtime.io.tmp_dir);
      if (theirs.reader && consult(visit.run, there, [&] { theirs.reader->read_all(); }) &&
          is_damaged_form_of(run, ours, theirs))
        return theirs;
    } catch (const io::Unreachable&) {
      // Another copy may have it.
    }
  }
  return std::nullopt;
}

}  // namespace

void mend_manifests(Run& run, const std::vector<Dataset>& copies, const RepairOptions& options) {
  const Dataset& dataset = run.dataset;
  const Installed installed(run);
  std::set<std::string> whole;
  for (const Manifest& manifest : installed.manifests()) whole.insert(manifest.path);
  Journal journal{.heeds_jobs = false};
  std::vector<Finding> mended;
  for (const std::string& path : installed.paths()) {
    if (whole.contains(dataset.on_disk(path))) continue;
    const Mark before = Mark::of(dataset.on_disk(path));
    const std::optional<Manifest> theirs = find_whole_form(run, path, copies);
    if (!theirs) continue;
    mended.push_back({.cause = options.dry_run ? Cause::kRepairable : Cause::kRepaired,
                      .path = path,
                      .length = theirs->reader->size()});
    if (options.dry_run) continue;
    journal.steps.push_back(
        {.path = path, .staged = scratch_name(dataset, path), .before = before, .keeps = true});
    write_manifest_to(*theirs, dataset.on_disk(journal.steps.back().staged));
  }
  if (!commit(run, std::move(journal), {options.discard})) return;
  for (const Finding& finding : mended) run.findings.add(finding);
}

}  // namespace dsverify::recover
