#pragma once

#include "formats/container/format.hpp"

namespace dsverify::lmdb {

extern const container::Format kFormat;

}  // namespace dsverify::lmdb
