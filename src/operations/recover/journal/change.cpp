#include "operations/recover/journal/change.hpp"

#include "core/io/atomic_file.hpp"
#include "core/io/path.hpp"
#include "operations/recover/journal/destination.hpp"
#include "operations/recover/journal/released_sync.hpp"
#include "operations/recover/journal/side_files.hpp"

namespace dsverify::recover {
namespace {

constexpr size_t kMostFilesNamed = 100;

// The journal's note holds the names, so that the run which finishes it can give them.
std::string encode_names(const std::vector<std::string>& paths) {
  std::string note;
  for (const std::string& path : paths) note.append(path).push_back('\0');
  return note;
}

std::vector<std::string> decode_names(Bytes note) {
  std::vector<std::string> paths;
  for (size_t end = note.find('\0'); end != Bytes::npos; end = note.find('\0')) {
    paths.emplace_back(note.substr(0, end));
    note.remove_prefix(end + 1);
  }
  return paths;
}

bool may_proceed(Run& run, const Journal& journal) {
  return !journal.heeds_jobs || require_unused(run, paths_of(journal.steps));
}

bool finish(Run& run, const Journal& journal) {
  note_kept(run, decode_names(journal.note), Cause::kReplaced);
  const Step* disturbed = journal.carry_out(run.dataset);
  if (disturbed != nullptr) run.findings.add({Cause::kChanged, disturbed->path});
  if (disturbed != nullptr || journal.is_only_a_start) {
    journal.abandon(run.dataset);
  } else {
    journal.end(run.dataset);
  }
  return disturbed == nullptr;
}

// Says whether there was room.
bool keep(Run& run, Journal& journal, const Keeping& keeping, std::optional<uint64_t> going) {
  const std::vector<std::string> paths = files_to_keep(run.dataset, journal.steps);
  try {
    complete_levels(run, journal, going);
    if (paths.empty()) return true;
    const std::vector<Step> first = stage_level(run, journal, keeping);
    journal.steps.insert(journal.steps.begin(), first.begin(), first.end());
    journal.note = encode_names(paths);
    return true;
  } catch (const io::Error& error) {
    remove_scratch_files(run.dataset);
    const int number = error.code().value();
    if (number != ENOSPC && number != EDQUOT && number != EFBIG) throw;
    run.findings.add({.cause = Cause::kNoRoomToKeep,
                      .detail = run.dataset.root,
                      .expected = bytes_to_keep(run.dataset, journal.steps)});
    return false;
  }
}

}  // namespace

bool require_unused(Run& run, const std::set<std::string>& paths, const jobs::HolderFilter& counts) {
  const std::optional<jobs::Holder> holder = jobs::find_holder(run.dataset, paths, counts);
  if (holder)
    run.findings.add({.cause = Cause::kInUse, .detail = holder->dataset, .actual = holder->process});
  return !holder || run.findings.severity(Cause::kInUse) != Severity::kError;
}

std::set<std::string> paths_of(const std::vector<Step>& steps) {
  std::set<std::string> paths;
  for (const Step& step : steps) {
    if (step.before.exists || !is_bookkeeping(io::name_of(step.path))) paths.insert(step.path);
  }
  return paths;
}

bool finish_earlier_work(Run& run) {
  const Dataset& dataset = run.dataset;
  // Only clean can finish its work, and half of it has labels that no longer fit their samples.
  if (const std::optional<std::string> folder = dataset.unfinished(Work::kClean)) {
    run.findings.add_for_files({Cause::kCleanUnfinished, *folder}, {});
    if (run.findings.severity(Cause::kCleanUnfinished) == Severity::kError) return false;
  }
  migrate_released_sync(dataset);
  for (const Work work : {Work::kSync, Work::kUndo}) {
    const std::optional<Journal> journal = Journal::find(dataset, work);
    if (!journal || journal->steps.empty()) continue;
    if (journal->first_disturbed(dataset) != nullptr) {
      // The first steps put what is kept in place.
      const Step& first = journal->steps.front();
      if (!io::Stamp::of(dataset.on_disk(first.staged)))
        note_kept(run, decode_names(journal->note), Cause::kReplaced);
      journal->abandon(dataset);
    } else if (!may_proceed(run, *journal) || !finish(run, *journal)) {
      return false;
    }
  }
  remove_scratch_files(dataset);
  return true;
}

bool commit(Run& run, Journal journal, const Keeping& keeping, std::optional<uint64_t> going) {
  if (journal.steps.empty()) return true;
  if (!keeping.discards && !keep(run, journal, keeping, going)) return false;
  // A job may have started in a folder inside the dataset, or above it, while the files were fetched.
  if (!may_proceed(run, journal)) {
    remove_scratch_files(run.dataset);
    return false;
  }
  // An earlier one has no steps by now, and only says that the dataset is not whole yet.
  if (io::Stamp::of(run.dataset.journal(journal.work))) journal.is_only_a_start = true;
  if (const std::optional<std::string> changed = journal.begin(run.dataset)) {
    run.findings.add({Cause::kChanged, *changed});
    remove_scratch_files(run.dataset);
    return false;
  }
  return finish(run, journal);
}

void end_all_work(const Dataset& dataset) {
  for (const Work work : {Work::kSync, Work::kUndo}) {
    if (io::Stamp::of(dataset.journal(work))) Journal{work}.end(dataset);
  }
  remove_staged_files(dataset);
}

void remove_abandoned_files(const Dataset& dataset) {
  for (const std::string& partial : dataset.partials) {
    if ((io::Partial::is_temporary(io::name_of(partial)) || is_left_by_released_sync(partial)) &&
        !lies_behind_link(dataset, partial))
      io::remove_if_abandoned(dataset.on_disk(partial));
  }
  io::remove_abandoned_partials(dataset.root);
}

void note_kept(Run& run, const std::vector<std::string>& paths, Cause cause) {
  if (paths.empty()) return;
  Finding note{.cause = cause, .count = paths.size()};
  for (size_t i = 0; i < std::min(paths.size(), kMostFilesNamed); ++i)
    note.examples.push_back({"", paths[i]});
  // One command may finish an earlier one, and findings with one path and detail are shown once.
  note.detail = paths.front();
  run.findings.add(std::move(note));
}

}  // namespace dsverify::recover
