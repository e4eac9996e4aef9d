#pragma once

#include "formats/container/format.hpp"

namespace dsverify::tar {

extern const container::Format kFormat;

}  // namespace dsverify::tar
