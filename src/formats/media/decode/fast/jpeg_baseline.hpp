#pragma once

#include "formats/media/decode/fast/jpeg_dc.hpp"

namespace dsverify::decode::fast {

// Whether each interval of the scan is valid codes for exactly its blocks.
bool walk_baseline(const Scan& scan, Route route, DcTerms* terms);

}  // namespace dsverify::decode::fast
