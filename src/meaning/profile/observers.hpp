// What the decode phase keeps of each sample, and whom it shows it to.
#pragma once

#include <functional>

#include "core/base/stopwatch.hpp"
#include "formats/media/sample/sample.hpp"

namespace dsverify::profile {

class Profiler;

struct Observers {
  bool asked = false;  // whether samples are decoded at all
  sample::Keep keep = sample::Keep::kNothing;
  std::function<void(const Location&, sample::Sample&)> on_sample{};
  Profiler* profiler = nullptr;
  Stopwatch loading{};
};

}  // namespace dsverify::profile
