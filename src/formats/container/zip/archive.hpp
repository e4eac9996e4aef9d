#pragma once

#include "formats/container/format.hpp"

namespace dsverify::zip {

extern const container::Format kFormat;

}  // namespace dsverify::zip
