// A block's DC term is its mean. So those of the first component are the image in grey, at an eighth of its
// size, just as libjpeg would give it.
#pragma once

#include "formats/media/decode/fast/jpeg_scan.hpp"

namespace dsverify::decode::fast {

class DcTerms {
 public:
  // No other component may have more blocks than the first.
  explicit DcTerms(const JpegHeader& header);

  // For a sound scan of DC terms, with the bit at which each of its blocks starts.
  void take(const Scan& scan, std::span<const uint32_t> starts);
  // `step` is what the terms were divided by.
  std::string pixels(int step) const;

 private:
  JpegHeader::Component sampling_;
  size_t width_;  // in blocks
  size_t height_;
  size_t row_size_;  // with the blocks that fill up the last MCU
  std::vector<int16_t> terms_;
};

}  // namespace dsverify::decode::fast
