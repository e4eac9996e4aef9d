#pragma once

#include "container/format.hpp"

namespace dsverify::tfrecord {

extern const container::Format kFormat;

}  // namespace dsverify::tfrecord
