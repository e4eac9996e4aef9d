// A scan that refines coefficients has a bit for each that is not zero. So that much is kept of a block.
#pragma once

#include "formats/media/decode/fast/jpeg_dc.hpp"

namespace dsverify::decode::fast {

class Progression {
 public:
  explicit Progression(size_t components) : components_(components) {}

  // Whether the scan follows from those before, and each interval is valid codes for exactly its blocks.
  bool walk(const Scan& scan, Route route, DcTerms* terms);

 private:
  struct Component {
    // Of each coefficient, once a scan has had it.
    std::array<std::optional<unsigned>, kCoefficients> lowest_bits{};
    // For each block, a bit for each coefficient that is not zero.
    std::vector<uint64_t> nonzero{};
  };

  bool note_band(const Scan& scan);

  std::vector<Component> components_;
};

}  // namespace dsverify::decode::fast
