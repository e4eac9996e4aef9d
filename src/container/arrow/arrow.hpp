#pragma once

#include "container/format.hpp"

namespace dsverify::arrow {

extern const container::Format kFormat;

}  // namespace dsverify::arrow
