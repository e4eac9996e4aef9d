// Loads YAML within limits, since a small file can otherwise take gigabytes.
#pragma once

#include <yaml-cpp/yaml.h>

#include <stdexcept>

#include "core/base/bytes.hpp"

namespace dsverify::model {

// A longer file is past the limit, so no more of one has to be read.
constexpr uint64_t kMostYamlNeeded = 4 * kMiB + 1;
constexpr uint64_t kLargestExpandedYaml = 8 * kMiB;

// Its message is the limit, in words.
struct PastLimit : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Throws PastLimit and YAML::Exception. The caller reads at most so many `levels` below the top.
YAML::Node load_yaml(Bytes text, unsigned levels);

}  // namespace dsverify::model
