// AVI, also past 1 GiB, as OpenDML has it.
#pragma once

#include "formats/container/format.hpp"

namespace dsverify::avi {

extern const container::Format kFormat;

}  // namespace dsverify::avi
