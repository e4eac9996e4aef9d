// What the walk of a clip finds, whatever its container.
//
// Clips have narrow readers of our own, because FFmpeg's libraries forgive a cut, a zeroed tail and a lost
// cluster.
#pragma once

#include "formats/container/format.hpp"

namespace dsverify::video {

constexpr const char* kDamagedFrame = "a packet has zeros in it, or does not fit its size";

// An estimate, and zero if there can be none.
uint64_t frames_in(double seconds, double frame_duration);

// Frames are those of the first video track, and times are in seconds from its start.
class Tally {
 public:
  // The first fault is the one that is reported, but a cut comes before any other. `rule` ends a sentence.
  void add_fault(Cause cause, uint64_t offset, std::string rule);
  void add_cut(uint64_t size, uint64_t promised);
  bool has_fault() const { return fault_.has_value(); }

  void add_sound_frames(uint64_t count) { sound_ += count; }
  void add_lost_frames(uint64_t count, double time);
  // For a stretch in which no frame can be found.
  void add_gap(double time);

  // Gives the clip to `loading`, if there is one and the clip is sound.
  Notes conclude(const io::Source& file, const container::Loading* loading);

  sample::Clip clip;
  Shape frame{3, 0, 0};
  bool has_video = false;
  bool has_other_samples = false;
  uint64_t promised_frames = 0;  // by a header, or zero
  bool is_promise_exact = true;

 private:
  Remark describe_loss(Finding& finding) const;

  std::optional<Finding> fault_;
  uint64_t sound_ = 0;
  uint64_t lost_ = 0;
  std::optional<double> first_loss_;
  bool has_gap_ = false;
};

// A format of clips, from its three functions.
struct Walker {
  bool (*starts_as)(Bytes start);
  // It looks only at a few headers.
  bool (*is_plainly_damaged)(const io::Source& file);
  void (*walk)(const io::Source& file, Tally& tally);
};

container::Survey survey_clip(const Walker& walker, const io::Source& file);
Notes load_clip(const Walker& walker, const io::Source& file, const container::Loading& loading);

template <const Walker& kWalker>
constexpr container::Format format_of_clips(Bytes name, std::span<const Bytes> endings,
                                            bool (*claims)(Bytes, const io::Source&)) {
  return {.name = name,
          .identity = container::Identity::kBytes,
          .holds = container::Holds::kNoRecords,
          .promises = nullptr,
          .claims = claims,
          .survey = [](const io::Source& file,
                       const std::optional<container::Listed>&) { return survey_clip(kWalker, file); },
          .load = [](const io::Source& file,
                     const container::Loading& loading) { return load_clip(kWalker, file, loading); },
          .loads_unasked = true,
          .sample_endings = endings};
}

}  // namespace dsverify::video
