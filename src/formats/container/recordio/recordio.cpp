// MXNet's RecordIO as a format.
#include "formats/container/recordio/recordio.hpp"

#include "formats/container/opening.hpp"
#include "formats/container/ranges.hpp"
#include "formats/container/recordio/frame.hpp"
#include "formats/container/recordio/index.hpp"
#include "formats/container/recordio/locator.hpp"

namespace dsverify::recordio {
namespace {

// Whether the file holds all of the frame that starts at `offset`, as far as one does.
bool has_room_for_frame(const io::Source& file, uint64_t offset) {
  const std::optional<Frame> frame = Frame::read(file.read(offset, Frame::kHeaderSize).bytes());
  return container::fits(offset, frame ? frame->length() : Frame::kHeaderSize, file.size());
}

class RecordFile final : public container::Container {
 public:
  container::Walk walk(const io::Source& file, const container::WalkPlan& plan) const override {
    return container::walk_in_sequence(file, plan,
                                       [&](container::Stream& stream) { return new_locator(stream, file); });
  }

  Notes judge_quickly(const io::Source& file) const override {
    const std::unique_ptr<io::Source> index = open_index_of(file);
    const uint64_t last = index ? last_offset_in(*index).value_or(0) : 0;
    Notes notes;
    if ((!has_room_for_frame(file, last) || file.size() % 4 != 0) && !file.failure())
      notes.note(Cause::kContainerCut, {Reason::kNoFooter, "a whole last record"});
    return notes;
  }

  // More than two labels are boxes, landmarks or attributes.
  std::vector<sample::Cell> cells_of(Bytes value) const override {
    const std::optional<Packed> packed = Packed::read(value);
    if (packed && packed->is_range()) return {};
    std::vector cells = {sample::Cell{sample::Role::kBytes, "", packed ? packed->image : value}};
    const std::optional<int64_t> label =
        packed && packed->label_count() <= 2 ? packed->first_label() : std::nullopt;
    if (label) cells.push_back(sample::Cell::of_label(*label));
    return cells;
  }
};

bool has_rec_name(Bytes path) { return container::name_ends_in(path, {".rec"}); }

bool starts_as_recordio(Bytes start, const io::Source& /*file*/) { return Frame::read(start).has_value(); }

// Scanners and microscopes write .rec files too, and those have no .idx.
container::Survey survey_recordio(const io::Source& file,
                                  const std::optional<container::Listed>& /*listed*/) {
  if (!file.read(0, kMagic.size()).bytes().starts_with(kMagic)) {
    const bool indexed = open_index_of(file) != nullptr;
    const bool small = file.size() <= container::kLargestStandIn;
    const bool no_frames = small && file.read(0, file.size()).bytes().find(kMagic) == Bytes::npos;
    if (container::impostor_in(file) ? indexed || small : indexed && no_frames)
      return container::survey_of_wrong_format(file, "a RecordIO file");
    if (!indexed) return {};
  }
  return container::survey_of_records(file, std::make_unique<RecordFile>());
}

}  // namespace

constexpr container::Format kFormat{.name = "recordio",
                                    .identity = container::Identity::kBytes,
                                    .holds = container::Holds::kRows,
                                    .promises = has_rec_name,
                                    .claims = starts_as_recordio,
                                    .survey = survey_recordio};

}  // namespace dsverify::recordio
