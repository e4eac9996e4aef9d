#pragma once

#include "container/format.hpp"

namespace dsverify::lmdb {

extern const container::Format kFormat;

}  // namespace dsverify::lmdb
