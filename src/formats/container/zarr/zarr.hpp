// Zarr 2 and 3.
#pragma once

#include "formats/container/format.hpp"

namespace dsverify::zarr {

extern const container::Format kFormat;

}  // namespace dsverify::zarr
