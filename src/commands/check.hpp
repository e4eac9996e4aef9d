#pragma once

#include "meaning/profile/gpu_phase.hpp"

namespace dsverify::commands {

// check(), with the GPU that `open` gives.
Report check_with(const std::string& dataset, const CheckOptions& given, const profile::DeviceOpener& open);

}  // namespace dsverify::commands
