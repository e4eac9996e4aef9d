// A baseline scan as a state machine. Its state is a place in the MCU, and the next bits choose a step.
#pragma once

#include "formats/media/decode/fast/jpeg_scan.hpp"

namespace dsverify::decode::fast {

// One or more symbols, with the bits of their coefficients.
struct Step {
  static constexpr unsigned kMostBits = 23;  // in a table, so that three steps can be taken from one window

  uint8_t bits = 0;     // zero if the tables do not have it
  uint8_t advance = 0;  // in coefficients; past the last one if it ends the block
};

struct Place {
  uint16_t table;         // where its steps start
  uint16_t number;        // its own. With a step's advance, that of the next place.
  uint32_t starts_block;  // one or zero
};

class StepTables {
 public:
  // So many bits choose a step.
  static constexpr unsigned kBits = 11;
  // The place at the start of an MCU.
  static constexpr uint32_t kStart = 0;

  // Null if libjpeg might refuse a table. It lasts until this thread's next call.
  // Most datasets have the same tables throughout, so recent ones are kept. Building them for one short scan
  // would not pay, so that gives null too unless they have been seen before.
  static const StepTables* of(std::span<const Scan::Block> mcu, bool is_short);

  // A number past the end of a block gives the first place of the next block.
  const Place* places() const { return places_.data(); }
  const Step* steps() const { return steps_.data(); }
  // For a step that the tables do not have. It has no bits if there is no such code.
  [[gnu::noinline]] Step long_step(const Place& place, uint64_t window) const;

 private:
  struct Codes {
    JpegCode dc;
    JpegCode ac;
  };

  bool build(std::span<const Scan::Block> mcu);
  void add_steps(const Codes& codes);

  void add_places(const std::vector<size_t>& codes_of_blocks);

  std::vector<Codes> codes_;
  std::vector<Step> steps_;
  std::vector<Place> places_;
};

}  // namespace dsverify::decode::fast
