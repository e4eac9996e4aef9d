// What the decode phase keeps of each sample, and whom it shows it to.
#pragma once

#include <functional>

#include "core/base/stopwatch.hpp"
#include "meaning/copies/originals.hpp"

namespace dsverify::profile {

class Profiler;

struct Observers {
  bool asked = false;  // whether samples are decoded at all
  sample::Keep keep{};
  std::function<void(const Location&, sample::Sample&)> on_sample{};
  Profiler* profiler = nullptr;
  copies::Originals* originals = nullptr;
  Stopwatch loading{};
};

}  // namespace dsverify::profile
