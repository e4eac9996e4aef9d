#include "formats/container/tar/reader.hpp"

namespace dsverify::tar {
namespace {

using container::Ending;
using container::Piece;
using Kind = Header::Kind;

constexpr size_t kLongestNameInMessage = 256;
constexpr uint64_t kLargestRecord = 16 * kMiB;
// A shorter value may well be all zeros.
constexpr uint64_t kFewestTellingZeros = 32;

// Whether a writer with records of this size would have padded so.
bool fits_record(uint64_t record, uint64_t length, uint64_t zeros) {
  return length % record == 0 && zeros < record + kEndMarkerSize;
}

bool fits_power_of_two(uint64_t length, uint64_t zeros) {
  return fits_record(std::min(uint64_t{1} << std::countr_zero(length), kLargestRecord), length, zeros);
}

// For more zeros than the usual padding. Nothing, if a writer surely added them.
std::optional<Cause> cause_of_zeros(uint64_t length, uint64_t zeros, bool last_member_ends_in_zeros) {
  if (fits_power_of_two(length, zeros))
    return last_member_ends_in_zeros ? std::optional(Cause::kZeroPadding) : std::nullopt;
  if (last_member_ends_in_zeros) return Cause::kContainerZeroed;
  // Some writers use records of twice the usual size. Larger ones cannot be told from damage.
  const bool written_with_usual_records =
      length % kUsualRecord == 0 && !fits_record(2 * kUsualRecord, length, zeros);
  return written_with_usual_records ? Cause::kContainerZeroed : Cause::kZeroPadding;
}

}  // namespace

Reader::Reader(container::Stream& stream, std::string prefix, const io::Source& file)
    : stream_(stream), prefix_(std::move(prefix)), file_(file), last_name_(prefix_) {}

bool Reader::fail(Cause cause, Reason reason) {
  if (last_name_.empty())
    reason = cause == Cause::kContainerCut ? Reason::kCutInFirstHeader : Reason::kBadFirstHeader;
  finding_ = finding_with(cause, "", {reason, last_name_.substr(0, kLongestNameInMessage)});
  if (stream_.stored() && cause != Cause::kContainerCut) finding_->offset = header_offset_;
  return false;
}

bool Reader::ran_out(Reason where) {
  const Ending ending = stream_.ending();
  if (ending.kind == Ending::Kind::kUnreadable) return false;
  if (ending.kind != Ending::Kind::kCorrupt) return fail(Cause::kContainerCut, where);
  finding_ = finding_with(Cause::kContainerBroken, "", {Reason::kBadCompression, ending.complaint});
  return false;
}

bool Reader::reach_next_header() {
  const uint64_t distance = next_header_ - stream_.position();
  // A size that runs past the end is refused without reading up to there.
  if (distance > stream_.remaining().value_or(UINT64_MAX))
    return fail(Cause::kContainerCut, Reason::kCutInMember);
  return stream_.skip(distance) == distance || ran_out(Reason::kCutInMember);
}

std::optional<Header> Reader::read_header() {
  if (!reach_next_header()) return std::nullopt;
  header_offset_ = stream_.offset();
  const uint64_t start = stream_.position();
  const Piece block = stream_.take(kBlock);
  if (block.bytes.size() < kBlock) {
    ran_out(all_zero(block.bytes) ? Reason::kNoEndMarker : Reason::kCutInHeader);
  } else if (all_zero(block.bytes)) {
    read_end(start);
  } else if (!has_valid_checksum(block.bytes)) {
    fail(Cause::kContainerBroken, Reason::kBadChecksum);
  } else {
    return Header::read(block.bytes);
  }
  return std::nullopt;
}

bool Reader::read_overrides(const Header& header, Overrides& overrides) {
  const uint64_t size = header.size.value_or(0);
  if (size > kLongestExtendedHeader) return fail(Cause::kContainerBroken, Reason::kHeaderTooLong);
  const Piece data = stream_.take(round_up(size, kBlock));
  if (data.bytes.size() < round_up(size, kBlock)) return ran_out(Reason::kCutInHeader);
  next_header_ = stream_.position();
  const Bytes text = data.bytes.substr(0, size);
  if (size != 0 && all_zero(text)) return fail(Cause::kContainerBroken, Reason::kZeroedHeader);
  if (header.kind == Kind::kLongName) overrides.name = text.substr(0, text.find('\0'));
  if (header.kind == Kind::kPax && !overrides.read_pax(text))
    return fail(Cause::kContainerBroken, Reason::kMalformedHeader);
  return !overrides.name || overrides.name->size() <= kLongestName ||
         fail(Cause::kContainerBroken, Reason::kHeaderTooLong);
}

bool Reader::skip_sparse_map() {
  for (;;) {
    const Piece block = stream_.take(kBlock);
    if (block.bytes.size() < kBlock) return ran_out(Reason::kCutInHeader);
    if (!sparse_map_continues(block.bytes)) return true;
  }
}

std::optional<Member> Reader::next() {
  Overrides overrides;
  bool member_due = false;
  uint64_t begin = next_header_;
  while (const std::optional<Header> header = read_header()) {
    const bool starts_entry = stream_.position() == begin + kBlock;
    has_hard_links_ = has_hard_links_ || header->is_hard_link;
    member_due = header->kind == Kind::kPax || header->kind == Kind::kLongName;
    if (!header->size && (member_due || !overrides.size)) {
      fail(Cause::kContainerBroken, Reason::kMalformedHeader);
      return std::nullopt;
    }
    if (member_due && !read_overrides(*header, overrides)) return std::nullopt;
    if (member_due) continue;
    if (header->map_continues && !skip_sparse_map()) return std::nullopt;

    const uint64_t stated = header->size.value_or(0);
    if (header->kind == Kind::kOtherData) {
      next_header_ = stream_.position() + round_up(stated, kBlock);
      if (starts_entry) begin = next_header_;
      continue;
    }
    const uint64_t size = header->kind == Kind::kNoData ? 0 : overrides.size.value_or(stated);
    next_header_ = stream_.position() + round_up(size, kBlock);
    last_name_ = prefix_ + overrides.name.value_or(header->name);
    last_data_begin_ = stream_.offset();
    last_data_end_ = last_data_begin_ + size;
    if (header->kind != Kind::kNoData)
      return Member{last_name_, size, overrides.sparse || header->kind == Kind::kSparseFile, begin,
                    next_header_};
    overrides = {};
    begin = next_header_;
  }
  if (whole_ && member_due) whole_ = fail(Cause::kContainerBroken, Reason::kZeroedHeader);
  return std::nullopt;
}

// One block of zeros has been read. Loaders stop there, so nothing but zeros may follow.
void Reader::read_end(uint64_t start) {
  uint64_t zeros = kBlock;
  for (Piece piece = stream_.take_some(kMiB); !piece.bytes.empty(); piece = stream_.take_some(kMiB)) {
    if (!all_zero(piece.bytes)) {
      zeros += piece.bytes.find_first_not_of('\0');
      fail(Cause::kContainerBroken, zeros < kEndMarkerSize ? Reason::kZeroedHeader : Reason::kMoreAfterEnd);
      return;
    }
    zeros += piece.bytes.size();
  }
  if (zeros < kEndMarkerSize) {
    ran_out(Reason::kNoEndMarker);
  } else if (stream_.ending().kind != Ending::Kind::kWhole) {
    ran_out(Reason::kCutAfterEnd);
  } else {
    whole_ = true;
    if (stream_.stored()) judge_padding(start, zeros);
  }
}

// A download that reserves its space and then stops leaves zeros, which pass for an end marker.
void Reader::judge_padding(uint64_t start, uint64_t zeros) {
  if (zeros < kUsualRecord + kEndMarkerSize) return;
  const std::optional<Cause> cause = cause_of_zeros(start + zeros, zeros, last_member_ends_in_zeros());
  if (!cause) return;
  whole_ = cause == Cause::kZeroPadding;
  finding_ = {.cause = *cause,
              .detail = last_name_.substr(0, kLongestNameInMessage),
              .offset = header_offset_,
              .length = zeros};
}

bool Reader::last_member_ends_in_zeros() const {
  if (last_data_end_ - last_data_begin_ < kFewestTellingZeros) return false;
  return all_zero(file_.read(last_data_end_ - kFewestTellingZeros, kFewestTellingZeros).bytes());
}

}  // namespace dsverify::tar
