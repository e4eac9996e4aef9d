// zip as a format. Its directory is read in pieces, so that millions of members need little memory.
//
// libzip cannot stand in for it. It holds the whole directory in memory for each thread, does not tell where
// a member's data lies, and cannot name the survivors of an archive whose directory is lost.
#include "formats/container/zip/archive.hpp"

#include "formats/container/opening.hpp"
#include "formats/container/ranges.hpp"
#include "formats/container/zip/directory.hpp"
#include "formats/container/zip/members.hpp"

namespace dsverify::zip {
namespace {

const Remark& no_directory() {
  static const Remark remark{Reason::kNoFooter, "the directory of its members"};
  return remark;
}

class Archive final : public container::Container {
 public:
  explicit Archive(std::optional<End> end) : end_(end) {}

  container::Walk walk(const io::Source& file, const container::WalkPlan& plan) const override {
    container::Pass pass(file, plan);
    container::Faults faults;
    if (!read_listed(pass, faults)) read_survivors(pass, faults);
    container::Walk walk = pass.finish_one_tree();
    walk.samples = walk.record_count;
    faults.conclude(file, walk);
    return walk;
  }

  Notes judge_quickly(const io::Source& /*file*/) const override {
    Notes notes;
    if (!end_ || !end_->fits) notes.note(Cause::kContainerCut, no_directory());
    if (end_ && end_->wrapped) notes.note(Cause::kWrappedZip);
    return notes;
  }

 private:
  // False if the directory cannot be used.
  bool read_listed(container::Pass& pass, container::Faults& faults) const {
    if (!end_ || !end_->fits) return false;
    Entries entries(pass.file().context().tmp_dir);
    try {
      read_directory(pass.file(), *end_, entries);
    } catch (const container::Malformed& fault) {
      faults.add(Cause::kContainerBroken, end_->directory, {.detail = fault.what()});
      return false;
    }
    if (end_->wrapped) faults.add({Cause::kWrappedZip});
    read_members(pass, entries, {end_->directory, end_->wrapped}, faults);
    return true;
  }

  void read_survivors(container::Pass& pass, container::Faults& faults) const {
    Entries entries(pass.file().context().tmp_dir);
    const Survivors survivors = find_survivors(pass.file(), entries);
    read_members(pass, entries, {survivors.end, false}, faults);
    if (end_ && end_->fits) return;
    if (end_ && survivors.stop == Survivors::Stop::kAtDirectory) {
      faults.add(Cause::kContainerBroken, survivors.end,
                 {.detail = "its last record does not lead to its directory, as when archives are joined"});
    } else if (survivors.last_is_cut) {
      faults.add(Cause::kContainerCut, container::kNotStored, {Reason::kCutInMember, survivors.last_name});
      container::Batch batch(pass);
      batch.add_record(0, survivors.last_name, container::lost_record(container::Loss::kCut));
      batch.deliver();
    } else {
      faults.add(Cause::kContainerCut, container::kNotStored, no_directory());
    }
  }

  std::optional<End> end_;
};

bool has_zip_name(Bytes path) { return container::name_ends_in(path, {".zip", ".npz"}); }

bool starts_as_zip(Bytes start, const io::Source& /*file*/) { return start.starts_with(kLocalSignature); }

container::Survey survey_zip(const io::Source& file, const std::optional<container::Listed>& /*listed*/) {
  const std::optional<End> end = End::find(file);
  if (end && end->split)
    return container::survey_of_fault(finding_with(Cause::kPartlyChecked, "", {Reason::kSplitArchive}));
  const io::Chunk start = file.read(0, kLocalSignature.size());
  if (!end && (start.bytes().empty() || !kLocalSignature.starts_with(start.bytes())))
    return container::survey_of_wrong_format(file, "a zip archive");
  return container::survey_of_records(file, std::make_unique<Archive>(end));
}

}  // namespace

constexpr container::Format kFormat{.name = "zip",
                                    .identity = container::Identity::kBytes,
                                    .holds = container::Holds::kFiles,
                                    .promises = has_zip_name,
                                    .claims = starts_as_zip,
                                    .survey = survey_zip};

}  // namespace dsverify::zip
