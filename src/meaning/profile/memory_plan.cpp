#include "meaning/profile/memory_plan.hpp"

#include <algorithm>
#include <cmath>

#include "meaning/profile/model_plan.hpp"

namespace dsverify::profile {
namespace {

// Exact for any size that a machine has, and cannot overflow.
using Size = long double;

// In the same proportions. Networks want multiples of 32, unless that is too coarse.
std::optional<Resolution> scaled(const Resolution& full, Size share_of_pixels) {
  for (const uint64_t step : {32U, 1U}) {
    const auto side = [&](uint64_t length) {
      return static_cast<uint64_t>(static_cast<Size>(length) * std::sqrt(share_of_pixels)) / step * step;
    };
    if (std::min(side(full.width), side(full.height)) >= (step == 1 ? 1 : 4 * step))
      return Resolution{side(full.width), side(full.height)};
  }
  return std::nullopt;
}

// As it is, or with every sample resized.
uint64_t size_of_dataset(const Profile& profile, Dtype dtype, std::optional<Resolution> resize) {
  Size channels = 0;
  for (const auto& [shape, count] : profile.shapes) channels += static_cast<Size>(shape.channels * count);
  const Size elements =
      resize ? channels * resize->width * resize->height : static_cast<Size>(profile.elements);
  return whole_bytes(elements * static_cast<int>(dtype));
}

MemoryPlan plan_inputs(const Profile& profile, const Shape& largest, uint64_t most_elements,
                       const MemoryOptions& options) {
  MemoryPlan plan;
  plan.dtype = options.dtype.value_or(Dtype::kFloat32);
  plan.batch = options.batch.value_or(profile.samples);
  plan.activation_factor = options.activation_factor;
  plan.gpu_memory = options.gpu_memory;

  const Resolution resolution = options.resize.value_or(Resolution{largest.width, largest.height});
  const Size pixels = static_cast<Size>(resolution.width) * static_cast<Size>(resolution.height);
  const auto element = static_cast<Size>(static_cast<int>(plan.dtype));
  const Size sample = element * (options.resize ? pixels * profile.most_channels : most_elements);
  const Size sample_in_training =
      std::ceil(sample + sample * options.activation_factor.value_or(0) * (1 - 1e-15L));
  plan.input_bytes = whole_bytes(sample * plan.batch);
  plan.batch_bytes = whole_bytes(sample_in_training * plan.batch);
  if (!options.gpu_memory) return plan;

  const auto largest_batch = static_cast<uint64_t>(*options.gpu_memory / sample_in_training);
  plan.largest_batch = largest_batch;
  plan.fits = plan.batch <= largest_batch;
  if (plan.batch <= largest_batch) return plan;
  plan.subdivisions = subdivisions_for(plan.batch, largest_batch);
  // Resizing brings every sample to the size of the one with most channels.
  const Size resized = pixels * profile.most_channels * element / sample * sample_in_training * plan.batch;
  plan.resolution = scaled(resolution, *options.gpu_memory / resized);
  return plan;
}

}  // namespace

std::optional<MemoryPlan> plan_memory(const Profile& profile, const MemoryOptions& options) {
  MemoryPlan plan;
  if (!options.model.empty()) {
    plan = plan_training(options);
  } else if (profile.largest) {
    plan = plan_inputs(profile, profile.largest->shape, profile.largest->elements, options);
  } else {
    return std::nullopt;
  }
  plan.dataset_bytes = size_of_dataset(profile, plan.dtype, plan.model ? plan.model->size : options.resize);
  return plan;
}

}  // namespace dsverify::profile
