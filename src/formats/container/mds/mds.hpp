#pragma once

#include "formats/container/format.hpp"

namespace dsverify::mds {

extern const container::Format kFormat;

}  // namespace dsverify::mds
