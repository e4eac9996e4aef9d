#pragma once

#include "formats/container/format.hpp"

namespace dsverify::recordio {

extern const container::Format kFormat;

}  // namespace dsverify::recordio
