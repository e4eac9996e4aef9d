#pragma once

#include "formats/gpu/device.hpp"

namespace dsverify::cuda {

// `index` names a device that exists. Throws Error.
std::unique_ptr<gpu::Device> make_device(int index);

}  // namespace dsverify::cuda
