// Matroska and WebM.
#pragma once

#include "formats/container/format.hpp"

namespace dsverify::matroska {

extern const container::Format kFormat;

}  // namespace dsverify::matroska
