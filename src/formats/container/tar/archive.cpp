// tar as a format: what its first and last blocks tell.
#include "formats/container/tar/archive.hpp"

#include "formats/container/decompress.hpp"
#include "formats/container/opening.hpp"
#include "formats/container/tar/header.hpp"
#include "formats/container/tar/locator.hpp"
#include "formats/media/sample/impostor.hpp"

namespace dsverify::tar {
namespace {

using container::Opening;
using container::Survey;

Opening read_opening(const io::Source& file, uint64_t size) {
  return container::read_opening(file, size, [](container::Stream& stored) {
    return starts_as_tar(stored.peek(kBlock)) ? nullptr : container::decompressed(stored);
  });
}

bool ends_in_marker(const io::Source& file) {
  return file.size() >= kEndMarkerSize &&
         all_zero(file.read(file.size() - kEndMarkerSize, kEndMarkerSize).bytes());
}

class Archive final : public container::Container {
 public:
  explicit Archive(bool compressed) : compressed_(compressed) {}

  container::Walk walk(const io::Source& file, const container::WalkPlan& plan) const override {
    return container::walk_in_sequence(file, plan,
                                       [&](container::Stream& stream) { return new_locator(stream, file); });
  }

  Notes judge_quickly(const io::Source& file) const override {
    Notes notes;
    if (compressed_) return notes;
    const io::Chunk first = file.read(0, kBlock);
    const bool has_marker = ends_in_marker(file);
    if (file.failure()) return notes;
    if (!has_marker) {
      notes.note(Cause::kContainerCut, {Reason::kEndsWithoutMarker});
    } else if (!has_valid_checksum(first.bytes()) &&
               !(all_zero(first.bytes()) && file.size() <= kUsualRecord)) {
      notes.note(Cause::kContainerBroken, {Reason::kBadFirstHeader});
    }
    return notes;
  }

 private:
  bool compressed_;
};

bool claims(Bytes start, const io::Source& file) {
  return starts_as_tar(start) ||
         (container::starts_as_compressed(start) && starts_as_tar(read_opening(file, kBlock).bytes));
}

// Whether a file that does not start as an archive is an empty or damaged one, for the walk to judge.
bool was_an_archive(const io::Source& file, const Opening& opening) {
  const Bytes bytes = opening.bytes;
  if (opening.stream_fails) return true;
  // An archive of no members is an end marker, with or without the usual padding.
  if (all_zero(bytes)) return bytes.size() == kEndMarkerSize || bytes.size() == kUsualRecord;
  const bool cut_in_first_header = bytes.size() < kBlock && bytes.find('\0') != Bytes::npos;
  const bool first_header_zeroed = all_zero(bytes.substr(0, kBlock));
  if (cut_in_first_header || first_header_zeroed) return true;
  // The first header may be damaged, if a later one or the end is as it should be.
  for (size_t at = kBlock; at < bytes.size(); at += kBlock) {
    if (has_valid_checksum(bytes.substr(at))) return true;
  }
  return !opening.compressed && file.size() % kBlock == 0 && ends_in_marker(file);
}

Survey survey_archive(const io::Source& file, const std::optional<container::Listed>& /*listed*/) {
  Survey survey;
  Opening opening = read_opening(file, kBlock);
  if (!starts_as_tar(opening.bytes)) {
    opening = read_opening(file, 64 * kKiB);
    if (is_other_format(opening.bytes)) return survey;
    if (!was_an_archive(file, opening)) {
      const std::optional<Reason> impostor = sample::impostor(opening.bytes);
      const bool may_be_data = !impostor && file.size() > container::kLargestStandIn;
      survey.notes.note(may_be_data ? Cause::kUnknownFormat : Cause::kWrongFormat,
                        {impostor.value_or(Reason::kNoTarHeader)});
      return survey;
    }
  }
  return container::survey_of_records(file, std::make_unique<Archive>(opening.compressed),
                                      !opening.compressed);
}

}  // namespace

constexpr container::Format kFormat{.name = "tar",
                                    .identity = container::Identity::kBytes,
                                    .holds = container::Holds::kShard,
                                    .promises = has_tar_name,
                                    .claims = claims,
                                    .survey = survey_archive};

}  // namespace dsverify::tar
