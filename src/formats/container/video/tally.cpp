#include "formats/container/video/tally.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "formats/container/formats.hpp"
#include "formats/container/opening.hpp"
#include "formats/container/ranges.hpp"

namespace dsverify::video {
namespace {

using namespace std::string_view_literals;

// Downloaders save MPEG streams, FLV, ASF, Ogg, GIF and bare H.264 under the usual names, and FFmpeg goes by
// the bytes.
bool starts_as_other_video(Bytes start) {
  constexpr size_t kPacket = 188;
  constexpr auto kSignatures = std::to_array<Bytes>({"\0\0\1"sv, "\0\0\0\1"sv, "FLV\1", "\x30\x26\xB2\x75",
                                                     "OggS", "GIF8", ".RMF", "DKIF", "YUV4MPEG2", "ID3"});
  return (start.size() > 2 * kPacket && start[0] == 'G' && start[kPacket] == 'G' &&
          start[2 * kPacket] == 'G') ||
         std::ranges::any_of(kSignatures, [&](Bytes each) { return start.starts_with(each); });
}

// Null if it is the walker's to judge.
std::optional<container::Survey> survey_of_stranger(const Walker& walker, const io::Source& file) {
  const io::Chunk start = file.read(0, container::kGlimpseSize);
  if (walker.starts_as(start.bytes())) return std::nullopt;
  if (!starts_as_other_video(start.bytes())) return container::survey_of_wrong_format(file, "a video");
  return container::survey_of_fault(finding_with(Cause::kUnknownFormat, "", {Reason::kOtherVideo}));
}

Notes walk_clip(const Walker& walker, const io::Source& file, const container::Loading* loading) {
  Tally tally;
  try {
    walker.walk(file, tally);
  } catch (const container::Malformed& fault) {
    tally.add_fault(Cause::kContainerBroken, container::kNotStored, fault.what());
  }
  return tally.conclude(file, loading);
}

}  // namespace

uint64_t frames_in(double seconds, double frame_duration) {
  const double frames = frame_duration > 0 ? seconds / frame_duration : 0;
  return frames > 0 && frames < UINT32_MAX ? static_cast<uint64_t>(std::llround(frames)) : 0;
}

void Tally::add_fault(Cause cause, uint64_t offset, std::string rule) {
  if (fault_ && (fault_->cause == Cause::kContainerCut || cause != Cause::kContainerCut)) return;
  fault_ = {.cause = cause, .detail = std::move(rule)};
  if (offset != container::kNotStored) fault_->offset = offset;
}

void Tally::add_cut(uint64_t size, uint64_t promised) {
  add_fault(Cause::kContainerCut, container::kNotStored,
            fmt::format("it has {} bytes, and its headers promise at least {}", size, promised));
}

void Tally::add_lost_frames(uint64_t count, double time) {
  lost_ += count;
  first_loss_ = std::min(first_loss_.value_or(time), time);
}

void Tally::add_gap(double time) {
  has_gap_ = true;
  add_lost_frames(0, time);
}

Remark Tally::describe_loss(Finding& finding) const {
  const bool is_counted = !has_gap_ || promised_frames > sound_ + lost_;
  const uint64_t total = has_gap_ ? std::max(promised_frames, sound_ + lost_) : sound_ + lost_;
  const std::string time = fmt::format("{:.2f}", first_loss_.value_or(0));
  if (total == 0) return {Reason::kAllFramesLost, finding.detail};
  if (!first_loss_ || (total == sound_ && promised_frames != 0))
    return Remark::of(Reason::kNoFrameLost, {finding.detail, std::to_string(total)});
  if (!is_counted)
    return Remark::of(Reason::kLaterFramesLost, {finding.detail, std::to_string(sound_), time});
  finding.count = total - sound_;
  finding.total = total;
  return Remark::of(has_gap_ && !is_promise_exact ? Reason::kAboutFramesLost : Reason::kFramesLost,
                    {finding.detail, std::to_string(total), std::to_string(total - sound_), time});
}

Notes Tally::conclude(const io::Source& file, const container::Loading* loading) {
  Notes notes;
  if (!fault_ && sound_ == 0 && (has_video || !has_other_samples)) {
    notes.note(Cause::kContainerBroken, {Reason::kNoFrames});
  } else if (fault_) {
    const Remark remark = severity_of(fault_->cause) == Severity::kError && (has_video || !has_other_samples)
                              ? describe_loss(*fault_)
                              : Remark{.detail = fault_->detail};
    notes.replace(*fault_);
    notes.note(fault_->cause, remark);
  } else if (!has_video) {
    // Files of sound, such as .m4a, have the same form.
    if (!container::sample_ending_of(file.name()).empty())
      notes.note(Cause::kOddSample, {Reason::kNoVideoTrack});
  } else if (loading != nullptr) {
    clip.frames = sound_;
    sample::Sample sample = sample::Sample::of_shape("video", frame);
    sample.clip = clip;
    if (loading->keep.fingerprint) {
      container::RangeStream whole(file, 0, file.size());
      hash::Sha256Stream digest;
      for (container::Piece piece; !(piece = whole.take_some(UINT64_MAX)).bytes.empty();)
        digest.update(piece.bytes);
      sample.tensors[0].set_fingerprint(digest.finish());
    }
    loading->on_sample("", sample);
  }
  return notes;
}

// The frames of a file that is plainly damaged are walked, to say which are lost.
container::Survey survey_clip(const Walker& walker, const io::Source& file) {
  if (std::optional<container::Survey> stranger = survey_of_stranger(walker, file))
    return std::move(*stranger);
  return {.notes = walker.is_plainly_damaged(file) ? walk_clip(walker, file, nullptr) : Notes()};
}

Notes load_clip(const Walker& walker, const io::Source& file, const container::Loading& loading) {
  if (const std::optional<container::Survey> stranger = survey_of_stranger(walker, file))
    return stranger->notes;
  return walk_clip(walker, file, &loading);
}

}  // namespace dsverify::video
