#include "formats/container/recordio/locator.hpp"

#include "core/base/text.hpp"
#include "formats/container/faults.hpp"
#include "formats/container/recordio/frame.hpp"
#include "formats/container/recordio/index.hpp"

namespace dsverify::recordio {
namespace {

using container::Located;
using container::Loss;
using container::Stream;

constexpr uint64_t kLongestJoinedValue = 512 * kMiB;

class FrameLocator final : public container::Locator {
 public:
  FrameLocator(Stream& stream, const io::Source& file)
      : stream_(stream), file_(file), index_(file.context().tmp_dir), listed_(load_index()) {}

  std::optional<Located> next() override {
    if (!ended_) reach_next_frame();
    // An entry that was passed has no record.
    if (!listed_.done() && (ended_ || listed_offset() < stream_.position())) return lose_listed();
    if (ended_) return std::nullopt;

    const uint64_t offset = stream_.position();
    const std::optional<Frame> frame = Frame::read(stream_.peek(Frame::kHeaderSize));
    const bool header_cut = stream_.remaining() < Frame::kHeaderSize;
    key_ = take_key(offset);
    if (header_cut) return end_inside_record();
    if (!frame || frame->part > Frame::kFirst || covers_listed_record(offset, *frame))
      return pass_damage(offset);
    if (frame->length() > stream_.remaining()) return end_inside_record();
    if (frame->part == Frame::kFirst) return join_frames(offset);
    next_frame_ = offset + frame->length();
    stream_.skip(Frame::kHeaderSize);
    if (key_ == "0" && frame->size == Packed::kHeaderSize + 2 * sizeof(float))
      read_range_of_images(stream_.peek(frame->size));
    return Located{key_, frame->size, &stream_};
  }

  void conclude(container::Walk& walk) override {
    if (has_index_ && unlisted_ != 0 && !damaged_) {
      // A subset may have an index of its own; but an index that only lacks its end was cut.
      const bool cut = unlisted_ == unlisted_at_end_;
      faults_.add({.cause = cut ? Cause::kIndexShort : Cause::kUnindexedRecords, .count = unlisted_});
    } else if (has_index_ && images_end_ > 1 && !damaged_) {
      count_promised_images();
    }
    faults_.conclude(file_, walk);
    walk.keys_in_doubt = true;
  }

 private:
  Index::Cursor load_index() {
    const std::unique_ptr<io::Source> file = open_index_of(file_);
    has_index_ = file != nullptr;
    if (const Remark fault = file ? read_index(*file, index_) : Remark{}) {
      faults_.add(Cause::kContainerBroken, container::kNotStored, fault);
      damaged_ = true;
    }
    return index_.cursor();
  }

  uint64_t listed_offset() const { return std::get<0>(listed_.entry()); }

  void reach_next_frame() {
    if (next_frame_ > stream_.position()) stream_.skip(next_frame_ - stream_.position());
    ended_ = stream_.peek(1).empty();
  }

  // A record that the index does not list has its number, marked so that it cannot be taken for a key.
  std::string take_key(uint64_t offset) {
    std::string number = std::to_string(count_++);
    if (!has_index_) return number;
    if (listed_.done() || listed_offset() != offset) {
      ++unlisted_;
      ++unlisted_at_end_;
      return "#" + number;
    }
    unlisted_at_end_ = 0;
    std::string key(std::get<1>(listed_.entry()));
    // An index that repeats samples has several keys for one record.
    while (!listed_.done() && listed_offset() == offset) listed_.next();
    return key;
  }

  Located lose_listed() {
    const uint64_t offset = listed_offset();
    std::string key(std::get<1>(listed_.entry()));
    listed_.next();
    const bool cut = offset >= file_.size();
    faults_.add(cut ? Cause::kContainerCut : Cause::kContainerBroken, cut ? container::kNotStored : offset,
                {cut ? Reason::kCutBeforeRecord : Reason::kNoRecordAtOffset, key});
    damaged_ = true;
    return {.key = std::move(key), .loss = container::lost_record(cut ? Loss::kCut : Loss::kBroken)};
  }

  Located end_inside_record() {
    faults_.add(Cause::kContainerCut, container::kNotStored, {Reason::kCutInMember, "record " + key_});
    ended_ = damaged_ = true;
    return {.key = key_, .loss = container::lost_record(Loss::kCut)};
  }

  // No value has the magic number at a multiple of four, so a length that runs over one is wrong.
  bool covers_listed_record(uint64_t offset, const Frame& frame) const {
    return !listed_.done() && listed_offset() < offset + frame.length() && listed_offset() % 4 == 0 &&
           file_.read(listed_offset(), kMagic.size()).bytes() == kMagic;
  }

  static bool starts_record(Bytes bytes) {
    return Frame::read(bytes).value_or(Frame{Frame::kLast, 0}).part <= Frame::kFirst;
  }

  // The record at `offset` is lost, with all that lies before the next one.
  Located pass_damage(uint64_t offset) {
    faults_.add(Cause::kContainerBroken, offset, {Reason::kBadRecordHeader, key_});
    damaged_ = true;
    if (stream_.position() == offset) stream_.skip(kMagic.size());
    for (Bytes bytes; (bytes = stream_.peek(64 * kKiB)).size() >= Frame::kHeaderSize;) {
      size_t at = 0;
      while (at + Frame::kHeaderSize <= bytes.size() && !starts_record(bytes.substr(at))) at += 4;
      const bool found = at + Frame::kHeaderSize <= bytes.size();
      stream_.skip(at);
      if (found) break;
    }
    if (stream_.remaining() < Frame::kHeaderSize) stream_.skip(Frame::kHeaderSize);
    return {.key = key_, .loss = container::lost_record(Loss::kBroken)};
  }

  Located join_frames(uint64_t offset) {
    std::string value;
    for (uint32_t part = Frame::kWhole; part != Frame::kLast;) {
      const std::optional<Frame> frame = Frame::read(stream_.peek(Frame::kHeaderSize));
      if (stream_.remaining() < (frame ? frame->length() : Frame::kHeaderSize)) return end_inside_record();
      const bool first = stream_.position() == offset;
      if (!frame || (!first && frame->part < Frame::kMiddle) || value.size() > kLongestJoinedValue)
        return pass_damage(offset);
      const container::Piece piece = stream_.take(frame->length());
      if (piece.bytes.size() < frame->length()) return end_inside_record();
      value.append(first ? "" : kMagic).append(piece.bytes.substr(Frame::kHeaderSize, frame->size));
      part = frame->part;
    }
    const uint64_t size = value.size();
    return {key_, size, &joined_.emplace(container::piece_of(std::move(value)), offset)};
  }

  void read_range_of_images(Bytes value) {
    const std::optional<Packed> header = Packed::read(value);
    if (header && header->is_range()) images_end_ = header->first_label().value_or(0);
  }

  // InsightFace's loaders read every key from 1 up to the first label of record 0.
  void count_promised_images() {
    uint64_t present = 0;
    for (Index::Cursor entry(index_); !entry.done(); entry.next()) {
      const int64_t key = parse_number<int64_t>(std::get<1>(entry.entry())).value_or(0);
      present += key > 0 && key < images_end_ ? 1U : 0U;
    }
    const auto promised = static_cast<uint64_t>(images_end_ - 1);
    if (present < promised)
      faults_.add(
          {.cause = Cause::kSamplesShort, .detail = "its record 0", .expected = promised, .actual = present});
  }

  Stream& stream_;
  const io::Source& file_;
  container::Faults faults_;
  bool has_index_ = false;
  bool damaged_ = false;
  Index index_;
  Index::Cursor listed_;
  std::optional<container::HeldStream> joined_;
  std::string key_;  // of the latest record
  uint64_t next_frame_ = 0;
  uint64_t count_ = 0;
  uint64_t unlisted_ = 0;
  uint64_t unlisted_at_end_ = 0;
  int64_t images_end_ = 0;
  bool ended_ = false;
};

}  // namespace

std::unique_ptr<container::Locator> new_locator(Stream& stream, const io::Source& file) {
  return std::make_unique<FrameLocator>(stream, file);
}

}  // namespace dsverify::recordio
