// The voxels have no checksum but gzip's, so what can be proved is that they are all there.
#include "formats/container/nifti/nifti.hpp"

#include <cmath>

#include "formats/container/decompress.hpp"
#include "formats/container/faults.hpp"
#include "formats/container/nifti/header.hpp"
#include "formats/container/opening.hpp"
#include "formats/container/ranges.hpp"

namespace dsverify::nifti {
namespace {

using container::Stream;

constexpr auto kEndings = std::to_array<Bytes>({".nii", ".nii.gz"});
// Each size of voxel divides it.
constexpr uint64_t kPieceSize = 3 * 64 * kKiB;

// Which values a mask has. It gives up at the first that no class can have, as most voxels of a scan are.
class ValueTally {
 public:
  ValueTally(const Header& header, bool is_wanted)
      : header_(header), is_mask_(is_wanted && header.kind != 0) {}

  bool is_wanted() const { return is_mask_; }

  void add(Bytes voxels) {
    const size_t size = header_.voxel_size;
    // Masks are mostly runs, which are passed over 64 bytes at a time.
    constexpr size_t kStep = 64;
    for (size_t at = 0; is_mask_ && at + size <= voxels.size(); at += size) {
      while (at % kStep == 0 && at != 0 && at + kStep < voxels.size() &&
             voxels.substr(at, kStep) == voxels.substr(at - kStep, kStep))
        at += kStep;
      if (at + size > voxels.size()) break;
      const double value = header_.value_at(&voxels[at]);
      // A writer that scales them leaves the values only nearly whole.
      is_mask_ = value > -0.01 && value < decode::Traits::kNoClass - 0.5 &&
                 std::abs(value - std::rint(value)) < 0.01;
      const auto whole = is_mask_ ? static_cast<uint16_t>(std::lrint(value)) : decode::Traits::kNoClass;
      values_.set(std::min<size_t>(whole, UINT8_MAX));
      highest_ = std::max(highest_, whole);
    }
  }

  void fill_in(decode::Traits& traits) const {
    traits.values = values_;
    traits.highest_value = highest_;
  }

 private:
  const Header& header_;
  bool is_mask_;
  std::bitset<256> values_;
  uint16_t highest_ = 0;
};

sample::Sample sample_of(const Header& header) {
  const uint64_t in_slice = header.sides[0] * header.sides[1];
  sample::Sample volume = sample::Sample::of_shape(
      "NIfTI", {header.data_size / header.voxel_size / in_slice, header.sides[1], header.sides[0]});
  volume.tensors[0].slices = header.sides[2];
  return volume;
}

// Returns how many of their bytes are there.
uint64_t read_voxels(Stream& stream, const Header& header, const sample::Keep& keep, sample::Tensor& tensor) {
  ValueTally tally(header, keep.values);
  hash::Sha256Stream digest;
  uint64_t left = header.data_size;
  while (left != 0 && (tally.is_wanted() || keep.fingerprint)) {
    const container::Piece piece = stream.take(std::min(left, kPieceSize));
    if (piece.bytes.empty()) break;
    tally.add(piece.bytes);
    if (keep.fingerprint) digest.update(piece.bytes);
    left -= piece.bytes.size();
  }
  tally.fill_in(tensor.traits);
  if (keep.fingerprint) tensor.set_fingerprint(digest.finish());
  return header.data_size - left + stream.skip(left);
}

// Without `loading`, it goes only as far as needs no inflating.
Notes judge(const io::Source& file, const container::Loading* loading) try {
  const bool reads_voxels = loading != nullptr && !loading->only_shapes;
  container::RangeStream stored(file, 0, file.size(), reads_voxels ? kMiB : 4 * kKiB);
  const std::unique_ptr<Stream> plain = container::decompressed(stored);
  Stream& stream = plain ? *plain : stored;
  const std::string start(stream.peek(Header::kLongest));
  const std::optional<uint64_t> length = Header::length_in(start);
  container::Faults faults;
  if (length ? start.size() < *length
             : plain && start.size() < 4 && stream.ending().kind != container::Ending::Kind::kWhole) {
    faults.add_ending(stream.ending(), {Reason::kCutInMember, "its header"});
    return faults.notes(file);
  }
  if (!length && plain) {
    faults.add(Cause::kWrongFormat, container::kNotStored, {Reason::kNotOfFormat, "a NIfTI volume"});
    return faults.notes(file);
  }
  // Loaders go by the name to tell whether it is compressed.
  if (length && !plain && container::name_ends_in(file.name(), {".gz"}))
    return container::survey_of_wrong_format(file, "a compressed file").notes;
  if (!length || (plain && container::name_ends_in(file.name(), {".nii"})))
    return container::survey_of_wrong_format(file, "a NIfTI volume").notes;

  const Header header = Header::read(start);
  sample::Sample volume = sample_of(header);
  if (reads_voxels || !plain) {
    const uint64_t due = header.data_offset + header.data_size;
    uint64_t found = stream.skip(header.data_offset);
    found += read_voxels(stream, header, reads_voxels ? loading->keep : sample::Keep(), volume.tensors[0]);
    stream.skip(UINT64_MAX);
    if (found < due) {
      faults.add_ending(stream.ending(), Remark::of(plain ? Reason::kUnpacksShort : Reason::kUnlikeHeader,
                                                    {std::to_string(found), std::to_string(due)}));
    } else if (stream.ending().kind != container::Ending::Kind::kWhole) {
      faults.add_ending(stream.ending(), {Reason::kNoFooter, "the end of its compressed stream"});
    }
  }
  Notes notes = faults.notes(file);
  if (!notes.causes().empty() || loading == nullptr) return notes;
  loading->on_sample("", volume);
  return notes;
} catch (const container::Malformed& fault) {
  return container::survey_of_fault({.cause = Cause::kContainerBroken, .detail = fault.what()}).notes;
}

bool has_magic(Bytes start, const io::Source& /*file*/) {
  using namespace std::string_view_literals;
  const std::optional<uint64_t> length = Header::length_in(start);
  return length && start.size() > 348 &&
         (start.substr(344, 4) == "n+1\0"sv || start.substr(4, 4) == "n+2\0"sv);
}

}  // namespace

constexpr container::Format kFormat{
    .name = "nifti",
    .identity = container::Identity::kBytes,
    .holds = container::Holds::kNoRecords,
    .promises = nullptr,
    .claims = has_magic,
    .survey =
        [](const io::Source& file, const std::optional<container::Listed>&) {
          return container::Survey{.notes = judge(file, nullptr)};
        },
    .load = [](const io::Source& file, const container::Loading& loading) { return judge(file, &loading); },
    .loads_unasked = true,
    .sample_endings = kEndings};

}  // namespace dsverify::nifti
