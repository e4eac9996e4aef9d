// Turns the inflated data of a PNG into its pixels, if it is not interlaced and has a byte for each channel.
#pragma once

#include <string>

#include "core/base/bytes.hpp"

namespace dsverify::decode::fast {

class Unfilter {
 public:
  // There are up to four channels. Each row is added to `pixels` once it is whole.
  Unfilter(size_t width, size_t channels, std::string& pixels);

  // For the next bytes. The numbers of their filters are valid.
  void take(Bytes piece);

 private:
  size_t channels_;
  size_t row_size_;
  size_t filled_ = 0;
  // Each of these rows has a few bytes to spare.
  std::string filtered_;
  std::string previous_;
  std::string current_;
  std::string& pixels_;
};

}  // namespace dsverify::decode::fast
