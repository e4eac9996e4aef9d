#include "operations/recover/transfer/undo.hpp"

#include "core/io/path.hpp"
#include "operations/jobs/dataset_lock.hpp"
#include "operations/recover/journal/change.hpp"
#include "operations/recover/journal/restorer.hpp"
#include "operations/recover/journal/side_files.hpp"
#include "operations/recover/transfer/origin.hpp"

namespace dsverify::recover {
namespace {

// What an undo has replaced waits until all else is undone, so that repeated undos go back in time, and
// come to every level in the end. Null if there is none, which is reported.
std::optional<Level> top_level(Run& run) {
  const std::vector<uint64_t> numbers = level_numbers(run.dataset);
  std::optional<Level> level;
  for (auto number = numbers.rbegin(); number != numbers.rend() && (!level || level->by_undo); ++number) {
    level = Level::read(run.dataset, *number);
    if (level) continue;
    run.findings.add({Cause::kKeptDamaged, index_of_level(run.dataset, *number)});
    return std::nullopt;
  }
  if (!level) run.findings.add({Cause::kNothingKept});
  return level;
}

// Whether all the data that the steps displace is what sync installed, and its source still has those bytes.
bool exists_elsewhere(Run& run, const Installed& installed, std::vector<Step> steps) {
  std::erase_if(steps,
                [](const Step& step) { return !step.displaces() || is_bookkeeping(io::name_of(step.path)); });
  const std::optional<Origin> origin = Origin::of(run.dataset, installed);
  return origin && installed.lists_all_displaced_by(steps) && origin->still_has_version(run, steps);
}

// It keeps all or nothing, since a level that had only some of the steps would bring back a mix of two
// versions. An undo that is not exact keeps all, so that it can be taken back.
void choose_what_to_keep(Run& run, const Installed& installed, bool is_exact, std::vector<Step>& steps) {
  const bool keeps = !is_exact || !exists_elsewhere(run, installed, steps);
  for (Step& step : steps) step.keeps = keeps && io::name_of(step.path) != container::kLockFileName;
}

void sum_up(const Dataset& dataset, const std::vector<Step>& steps, UndoSummary& summary) {
  for (const Step& step : steps) {
    const bool is_side_file = step.path.starts_with(dataset.side_file("")) && !is_signature_name(step.path);
    if (is_side_file || io::name_of(step.path) == container::kLockFileName) continue;
    if (step.kind == Step::Kind::kRemove) summary.removed.push_back(step.path);
    if (!step.staged.empty()) summary.restored.push_back(step.path);
  }
}

void put_back(Run& run, const Level& level, UndoSummary& summary) {
  Dataset& dataset = run.dataset;
  const Installed installed(run);
  list_dataset(run, installed.manifests(), "");
  const Restorer restorer(run, level);
  Journal journal{Work::kUndo, restorer.steps()};
  if (run.findings.count_of_faults() != 0 || !require_unused(run, paths_of(journal.steps))) return;
  choose_what_to_keep(run, installed, restorer.is_exact(), journal.steps);
  const bool is_of_another_version =
      !level.version.empty() && level.version != fingerprint_of(installed.manifests());
  if (is_of_another_version) run.findings.add({Cause::kPutBackElsewhere});
  if (summary.dry_run) {
    note_kept(run, files_to_keep(dataset, journal.steps), Cause::kToBeReplaced);
  } else {
    restorer.stage();
    for (const std::string& path :
         {index_of_level(dataset, level.number), bytes_of_level(dataset, level.number)})
      journal.steps.push_back(
          {.kind = Step::Kind::kRemove, .path = path, .before = Mark::of(dataset.on_disk(path))});
    if (!commit(run, std::move(journal), {}, level.number)) return;
    end_all_work(dataset);
  }
  sum_up(dataset, restorer.steps(), summary);
}

void discard(Run& run, UndoSummary& summary) {
  const Dataset& dataset = run.dataset;
  std::vector<std::string> endings = side_files_of(dataset, side::kKept);
  // An index goes before its bytes.
  std::sort(endings.begin(), endings.end());
  for (const std::string& ending : endings) {
    const std::string path = dataset.on_disk(dataset.side_file(ending));
    summary.bytes_discarded += Mark::of(path).size;
    if (!summary.dry_run && ::unlink(path.c_str()) != 0) throw io::Error(io::Error::Access::kWrite, path);
  }
  if (!summary.dry_run) remove_staged_files(dataset);
}

}  // namespace

void undo(Run& run, const UndoOptions& options, UndoSummary& summary) {
  const Dataset& dataset = run.dataset;
  jobs::DatasetLock lock(dataset);
  bool is_finished = false;
  if (!options.dry_run) {
    lock.become(jobs::DatasetLock::Role::kWriter, &run.runtime.io.monitor);
    const std::optional<Journal> stopped = Journal::find(dataset, Work::kUndo);
    is_finished = stopped && !stopped->steps.empty() && stopped->first_disturbed(dataset) == nullptr;
    if (!finish_earlier_work(run)) return;
    // The same command carries on: it does not go back one level further.
    if (is_finished) sum_up(dataset, stopped->steps, summary);
  }
  if (options.discard) {
    discard(run, summary);
  } else if (is_finished) {
    end_all_work(dataset);
  } else if (const std::optional<Level> level = top_level(run)) {
    put_back(run, *level, summary);
  }
}

}  // namespace dsverify::recover
