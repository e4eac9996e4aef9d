#pragma once

#include "container/format.hpp"

namespace dsverify::zip {

extern const container::Format kFormat;

}  // namespace dsverify::zip
