#pragma once

#include "formats/container/format.hpp"

namespace dsverify::parquet {

extern const container::Format kFormat;

}  // namespace dsverify::parquet
