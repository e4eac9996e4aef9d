#include "operations/recover/journal/journal.hpp"

#include "core/hash/extent.hpp"
#include "core/io/folders.hpp"
#include "core/io/path.hpp"
#include "formats/manifest/wire.hpp"
#include "operations/recover/journal/destination.hpp"
#include "operations/recover/journal/side_files.hpp"

namespace dsverify::recover {
namespace {

constexpr Bytes kJournalMagic = "dsverify journal 1\n";

void lay_out_mark(auto& wire, auto& mark) {
  wire.number(mark.exists);
  wire.number(mark.size);
  wire.number(mark.modified_ns);
}

void lay_out_journal(auto& wire, auto& journal) {
  wire.number(journal.is_only_a_start);
  wire.number(journal.heeds_jobs);
  wire.text(journal.note);
  wire.list(journal.steps, [&](auto& step) {
    wire.choice(step.kind, Step::Kind::kPatch);
    wire.text(step.path);
    wire.text(step.staged);
    lay_out_mark(wire, step.before);
    lay_out_mark(wire, step.after);
    wire.number(step.patch.length);
    wire.number(step.patch.cuts);
    wire.list(step.patch.extents, [&](auto& extent) {
      wire.number(extent.number);
      wire.number(extent.slot);
      wire.text(extent.old_blocks);
    });
  });
}

void write_journal(const Dataset& dataset, const Journal& journal) {
  manifest::Encoder wire;
  lay_out_journal(wire, journal);
  write_record(dataset.journal(journal.work), kJournalMagic, wire.bytes());
}

// A journal may have come with the dataset from anywhere.
bool is_well_formed(const Step& step) {
  const auto is_in_file = [&](const Patch::Extent& extent) {
    return extent.number < hash::extent_count(step.patch.length);
  };
  const bool has_staged = step.kind == Step::Kind::kPut || step.kind == Step::Kind::kPatch;
  return io::stays_inside(step.path) && (has_staged ? io::stays_inside(step.staged) : step.staged.empty()) &&
         std::all_of(step.patch.extents.begin(), step.patch.extents.end(), is_in_file);
}

// Steps come folder by folder, and to follow the path of each would take longer than the step.
class LinkGuard {
 public:
  explicit LinkGuard(const Dataset& dataset) : dataset_(dataset) {}

  bool allows(const Step& step) {
    if (lies_behind_link(dataset_, step.staged)) return false;
    if (io::folder_of(step.path) == allowed_folder_) return true;
    if (lies_behind_link(dataset_, step.path)) return false;
    allowed_folder_ = io::folder_of(step.path);
    return true;
  }

 private:
  const Dataset& dataset_;
  std::string allowed_folder_;
};

}  // namespace

std::optional<Journal> Journal::find(const Dataset& dataset, Work work) {
  const std::string path = dataset.journal(work);
  if (!io::Stamp::of(path)) return std::nullopt;
  const std::string body = read_record(path, kJournalMagic).value_or("");
  try {
    Journal journal{work};
    manifest::Decoder wire(body);
    lay_out_journal(wire, journal);
    if (std::all_of(journal.steps.begin(), journal.steps.end(), is_well_formed)) return journal;
  } catch (const manifest::Damaged&) {
    // It still says that the work is unfinished.
  }
  return Journal{.work = work, .is_only_a_start = true, .is_of_another_form = true};
}

StepPlaces Journal::places_of(const Dataset& dataset, const Step& step) const {
  // The quarantine of a clean gets a link, and not the file that it leads to.
  return {work == Work::kClean ? dataset.on_disk(step.path) : real_path_of(dataset, step.path),
          step.staged.empty() ? "" : dataset.on_disk(step.staged)};
}

std::optional<std::string> Journal::begin(const Dataset& dataset) {
  for (Step& step : steps) {
    const StepPlaces places = places_of(dataset, step);
    seal(step, places);
    const bool is_of_folder = step.kind == Step::Kind::kMakeFolder || step.kind == Step::Kind::kRemoveFolder;
    if (!is_of_folder && Mark::of(places.file) != step.before) return step.path;
    if (!step.staged.empty() && !step.after.exists)
      throw io::Error(io::Error::Access::kWrite, places.staged, ENOENT);
  }
  io::sync_file_system(dataset.root);
  write_journal(dataset, *this);
  return std::nullopt;
}

const Step* Journal::first_disturbed(const Dataset& dataset) const {
  for (const Step& step : steps) {
    const Progress progress = progress_of(step, places_of(dataset, step));
    if (progress == Progress::kDisturbed) return &step;
  }
  return nullptr;
}

const Step* Journal::carry_out(const Dataset& dataset,
                               const std::function<void(const Step&)>& before_step) const {
  LinkGuard guard(dataset);
  for (const Step& step : steps) {
    const StepPlaces places = places_of(dataset, step);
    const Progress progress = guard.allows(step) ? progress_of(step, places) : Progress::kDisturbed;
    if (progress == Progress::kDisturbed) return &step;
    if (progress == Progress::kDone) continue;
    if (before_step) before_step(step);
    recover::carry_out(step, places);
  }
  io::sync_file_system(dataset.root);
  return nullptr;
}

void Journal::abandon(const Dataset& dataset) const {
  write_journal(dataset, {.work = work, .is_only_a_start = true});
}

void Journal::end(const Dataset& dataset) const {
  if (::unlink(dataset.journal(work).c_str()) != 0 && errno != ENOENT)
    throw io::Error(io::Error::Access::kWrite, dataset.journal(work));
}

}  // namespace dsverify::recover
