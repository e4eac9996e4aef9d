// What a GPU has to pass. Each function returns what is wrong, so that fake devices can show that it would.
#pragma once

#include "commands/check.hpp"
#include "support/outcome.hpp"

namespace dsverify::test {

Strings faults_in_colours(gpu::Device& device);
Strings faults_in_pass(const profile::DeviceOpener& open, bool has_hardware);

}  // namespace dsverify::test
