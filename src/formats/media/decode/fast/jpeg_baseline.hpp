#pragma once

#include "formats/media/decode/fast/jpeg_scan.hpp"

namespace dsverify::decode::fast {

// Whether each interval of the scan is valid codes for exactly its blocks.
bool walk_baseline(const Scan& scan, Route route);

}  // namespace dsverify::decode::fast
