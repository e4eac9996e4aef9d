// MP4 and QuickTime's MOV, also in fragments.
#pragma once

#include "formats/container/format.hpp"

namespace dsverify::mp4 {

extern const container::Format kFormat;

}  // namespace dsverify::mp4
