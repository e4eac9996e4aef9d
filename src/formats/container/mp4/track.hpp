// A track, as its `trak` box describes it. Everything here throws container::Malformed.
#pragma once

#include "formats/container/mp4/boxes.hpp"
#include "formats/container/video/codec.hpp"

namespace dsverify::mp4 {

// Samples of one size and duration that follow each other in the file.
struct Samples {
  uint64_t offset = 0;
  uint64_t size = 0;
  uint64_t duration = 0;
  uint64_t count = 1;
};

// Goes through the tables of an `stbl` box, and holds their counts to each other.
class SampleTables {
 public:
  explicit SampleTables(const Boxes& tables);

  // Null at the end.
  std::optional<Samples> next();

 private:
  bool begin_chunk();
  uint64_t next_size();

  uint64_t common_size_ = 0;  // zero if each sample has its own
  uint64_t bits_in_size_ = 32;
  Bytes sizes_;
  uint64_t count_ = 0;
  uint64_t taken_ = 0;

  Fields offsets_;
  size_t width_of_offsets_ = 4;
  uint64_t chunks_ = 0;
  uint64_t chunk_ = 0;  // from 1
  uint64_t offset_ = 0;

  Fields groupings_;
  uint64_t groupings_left_ = 0;
  uint64_t samples_in_chunk_ = 0;
  uint64_t left_in_chunk_ = 0;

  Fields durations_;
  uint64_t durations_left_ = 0;
  uint64_t duration_ = 0;
  uint64_t left_of_duration_ = 0;
};

struct Track {
  // The box has to outlive it.
  explicit Track(const Boxes& box) : Track(box, Boxes(box.get("mdia"))) {}

  double seconds() const { return static_cast<double>(elapsed) / static_cast<double>(timescale); }

  uint64_t id = 0;
  uint64_t timescale = 1;
  bool is_video = false;
  bool lies_elsewhere = false;  // in another file
  // Old QuickTime gives every sample of sound a size of 1, whatever it takes.
  bool has_nominal_sizes = false;
  uint64_t width = 0;
  uint64_t height = 0;
  video::Codec codec;
  SampleTables tables;

  // For fragments.
  uint64_t usual_duration = 0;
  uint64_t usual_size = 0;
  uint64_t skipped = 0;  // the time before and between them
  // Of the samples that have been walked.
  uint64_t elapsed = 0;

 private:
  Track(const Boxes& box, const Boxes& media);
  void read_description(Bytes descriptions);
};

}  // namespace dsverify::mp4
