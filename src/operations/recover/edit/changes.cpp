#include "operations/recover/edit/changes.hpp"

#include <unistd.h>

#include "core/io/path.hpp"
#include "core/io/whole_files.hpp"
#include "formats/manifest/wire.hpp"
#include "integrity/dataset/manifest.hpp"
#include "operations/recover/journal/change.hpp"
#include "operations/recover/journal/destination.hpp"

namespace dsverify::recover {
namespace {

// This is the journal's note. The journal of release 0.2 is nothing but this.
void lay_out_changes(auto& wire, auto& changes) {
  wire.text(changes.quarantine);
  wire.list(changes.steps, [&](auto& step) {
    wire.text(step.path);
    wire.number(step.rewritten);
    wire.number(step.entries);
    wire.text(step.code);
    wire.number(step.renumbered);
  });
  wire.list(changes.manifests, [&](auto& path) { wire.text(path); });
}

Step step_for(const Dataset& dataset, const CleanSummary::Step& step) {
  return {.kind = step.rewritten ? Step::Kind::kPut : Step::Kind::kRemove,
          .path = step.path,
          .staged = step.rewritten ? staged_path(step.path) : "",
          .before = Mark::of(dataset.on_disk(step.path))};
}

// Release 0.2 noted no marks, so they are taken from how the files and the quarantine are now.
std::vector<Step> steps_of_released_journal(const Dataset& dataset, const CleanChanges& changes) {
  std::vector<Step> steps;
  for (const CleanSummary::Step& planned : changes.steps) {
    Step& step = steps.emplace_back(step_for(dataset, planned));
    if (!planned.rewritten) continue;
    step.after = Mark::of(dataset.on_disk(step.staged));
    const bool stands =
        !io::have_same_contents(dataset.on_disk(step.path), io::join(changes.quarantine, step.path));
    if (!step.after.exists) step.after = stands ? step.before : Mark{true, UINT64_MAX};
  }
  return steps;
}

// Says whether the original is still the file that was judged.
bool stage(Run& run, const PlannedStep& planned) {
  const std::string& path = planned.step.path;
  const io::LocalFile original(run.dataset.on_disk(path), run.runtime.io);
  if (original.stamp() != run.dataset.listing.find(path)->stamp) return false;
  run.runtime.plan(original.size());
  io::AtomicFile out(run.dataset.on_disk(path));
  planned.write(original, out);
  if (original.failure()) throw io::Error(io::Error::Access::kRead, path, EIO);
  out.take_over();
  out.redirect(run.dataset.on_disk(staged_path(path)));
  out.commit_unsynced();
  return !original.changed();
}

std::optional<CleanChanges> stage_all(Run& run, const std::vector<PlannedStep>& plan,
                                      const Quarantine& quarantine) {
  CleanChanges changes{quarantine.folder(), {}, manifests_affected(run.dataset, plan)};
  for (const PlannedStep& planned : plan) {
    changes.steps.push_back(planned.step);
    changes.journal.steps.push_back(step_for(run.dataset, planned.step));
  }
  if (!require_unused(run, paths_of(changes.journal.steps))) return std::nullopt;
  for (const PlannedStep& planned : plan) {
    if (!planned.write || stage(run, planned)) continue;
    run.findings.add({Cause::kChanged, planned.step.path});
    return std::nullopt;
  }
  quarantine.make_folder("");
  for (const std::string& manifest : changes.manifests) {
    quarantine.keep(manifest, Quarantine::By::kCopy);
    quarantine.keep(signature_of(manifest), Quarantine::By::kCopy);
  }
  manifest::Encoder wire;
  lay_out_changes(wire, changes);
  changes.journal.note = wire.bytes();
  const std::optional<std::string> changed = changes.journal.begin(run.dataset);
  if (changed) run.findings.add({Cause::kChanged, *changed});
  return changed ? std::nullopt : std::optional(std::move(changes));
}

}  // namespace

std::string staged_path(Bytes path) {
  return io::join(io::folder_of(path),
                  std::string(io::Partial::kMark) + to_hex(view(hash::xxh128(io::name_of(path)))));
}

std::optional<CleanChanges> CleanChanges::find(const Dataset& dataset) {
  std::optional<Journal> journal = Journal::find(dataset, Work::kClean);
  if (!journal) return std::nullopt;
  const std::string path = dataset.journal(Work::kClean);
  const bool is_released_form = journal->is_of_another_form;
  const std::string note = is_released_form ? io::read_start(path, manifest::kMaxBlockSize) : journal->note;
  CleanChanges changes;
  try {
    manifest::Decoder wire(note);
    lay_out_changes(wire, changes);
  } catch (const manifest::Damaged&) {
    throw io::Error(io::Error::Access::kRead, path, EBADMSG);
  }
  // It may have come with the dataset from anywhere.
  const auto is_inside = [&](const std::string& file) {
    return io::stays_inside(file) && !lies_behind_link(dataset, file);
  };
  const bool sound = std::all_of(changes.manifests.begin(), changes.manifests.end(), is_inside) &&
                     std::all_of(changes.steps.begin(), changes.steps.end(),
                                 [&](const CleanSummary::Step& step) { return is_inside(step.path); });
  if (!sound) throw io::Error(io::Error::Access::kRead, path, EBADMSG);
  changes.journal = std::move(*journal);
  if (is_released_form) changes.journal.steps = steps_of_released_journal(dataset, changes);
  return changes;
}

std::optional<CleanChanges> CleanChanges::begin(Run& run, const std::vector<PlannedStep>& plan,
                                                const Quarantine& quarantine) {
  const auto discard_staged = [&] {
    for (const PlannedStep& planned : plan) {
      if (planned.write) ::unlink(run.dataset.on_disk(staged_path(planned.step.path)).c_str());
    }
  };
  remove_abandoned_files(run.dataset);
  try {
    std::optional<CleanChanges> changes = stage_all(run, plan, quarantine);
    if (!changes) discard_staged();
    return changes;
  } catch (...) {
    discard_staged();
    throw;
  }
}

bool CleanChanges::is_undone(const Dataset& dataset, const Quarantine& originals) const {
  return std::all_of(journal.steps.begin(), journal.steps.end(), [&](const Step& step) {
    // The quarantine gets a file just before its step is taken.
    const bool was_reached = Mark::of(originals.place_for(step.path)).exists;
    if (was_reached) return originals.is_as_it_was(step.path);
    return progress_of(step, journal.places_of(dataset, step)) != Progress::kDone;
  });
}

void CleanChanges::carry_out(Run& run, Quarantine& destination) const {
  const Dataset& dataset = run.dataset;
  if (!require_unused(run, paths_of(journal.steps))) return;
  const auto give_to_quarantine = [&](const Step& step) {
    step.kind == Step::Kind::kRemove ? destination.take(step.path)
                                     : destination.keep(step.path, Quarantine::By::kLink);
  };
  const Step* disturbed = journal.first_disturbed(dataset);
  if (disturbed == nullptr) disturbed = journal.carry_out(dataset, give_to_quarantine);
  if (disturbed != nullptr) return run.findings.add({Cause::kCleanDisturbed, disturbed->path, quarantine});
  std::vector<std::string> written;
  for (const Step& step : journal.steps) {
    if (step.kind == Step::Kind::kPut) written.push_back(step.path);
  }
  destination.note_written(written);
}

void CleanChanges::end(const Dataset& dataset) const {
  // A run that was killed may have been about to put a manifest in place.
  for (const std::string& manifest : manifests)
    io::remove_abandoned_partials(dataset.on_disk(io::folder_of(manifest)));
  journal.end(dataset);
  for (const Step& step : journal.steps) {
    if (!step.staged.empty()) ::unlink(dataset.on_disk(step.staged).c_str());
  }
}

std::vector<std::string> manifests_affected(const Dataset& dataset, const std::vector<PlannedStep>& plan) {
  std::set<Bytes> rewritten;
  std::set<Bytes> folders;
  for (const PlannedStep& planned : plan) {
    if (planned.write) rewritten.insert(planned.step.path);
    for (Bytes folder = io::folder_of(planned.step.path); folders.insert(folder).second;)
      folder = io::folder_of(folder);
  }
  std::vector<std::string> paths = dataset.manifests;
  if (!dataset.single_file.empty()) paths.emplace_back(io::name_of(dataset.default_manifest()));
  std::erase_if(paths, [&](const std::string& path) {
    const Domain part = Domain::described_by(path);
    return !(part.one_file ? rewritten : folders).contains(part.path) || !is_manifest(dataset.on_disk(path));
  });
  const auto length_of_part = [](const std::string& path) { return Domain::described_by(path).path.size(); };
  std::stable_sort(paths.begin(), paths.end(), [&](const std::string& a, const std::string& b) {
    return length_of_part(a) > length_of_part(b);
  });
  return paths;
}

}  // namespace dsverify::recover
