#pragma once

#include "formats/container/format.hpp"

namespace dsverify::tfrecord {

extern const container::Format kFormat;

}  // namespace dsverify::tfrecord
