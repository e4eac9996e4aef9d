#pragma once

#include "container/format.hpp"

namespace dsverify::mds {

extern const container::Format kFormat;

}  // namespace dsverify::mds
