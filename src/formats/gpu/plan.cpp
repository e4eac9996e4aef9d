#include "formats/gpu/plan.hpp"

#include <algorithm>
#include <cmath>

namespace dsverify::gpu {
namespace {

// Exact for any size that a machine has, and cannot overflow.
using Size = long double;

uint64_t whole(Size size) { return static_cast<uint64_t>(std::min<Size>(std::ceil(size), INT64_MAX)); }

// Darknet splits a batch into equal parts.
uint64_t subdivisions_for(uint64_t batch, uint64_t largest) {
  uint64_t part = largest;
  while (batch % part != 0) --part;
  return batch / part;
}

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

}  // namespace

std::optional<MemoryPlan> plan_memory(const Profile& profile, const MemoryOptions& options) {
  if (!profile.largest) return std::nullopt;
  MemoryPlan plan;
  plan.dtype = options.dtype.value_or(Dtype::kFloat32);
  plan.batch = options.batch.value_or(profile.samples);
  plan.activation_factor = options.activation_factor;
  plan.gpu_memory = options.gpu_memory;

  const Shape& largest = profile.largest->shape;
  const Resolution resolution = options.resize.value_or(Resolution{largest.width, largest.height});
  const Size pixels = static_cast<Size>(resolution.width) * static_cast<Size>(resolution.height);
  Size channels = 0;
  for (const auto& [shape, count] : profile.shapes) channels += static_cast<Size>(shape.channels * count);
  const auto element = static_cast<Size>(static_cast<int>(plan.dtype));
  const Size sample = element * (options.resize ? pixels * profile.most_channels : profile.largest->elements);
  const Size sample_in_training =
      std::ceil(sample + sample * options.activation_factor.value_or(0) * (1 - 1e-15L));
  plan.dataset_bytes = whole(element * (options.resize ? pixels * channels : profile.elements));
  plan.input_bytes = whole(sample * plan.batch);
  plan.batch_bytes = whole(sample_in_training * plan.batch);
  if (!options.gpu_memory) return plan;

  const auto largest_batch = static_cast<uint64_t>(*options.gpu_memory / sample_in_training);
  plan.largest_batch = largest_batch;
  plan.fits = plan.batch <= largest_batch;
  if (plan.batch <= largest_batch) return plan;
  if (largest_batch != 0) plan.subdivisions = subdivisions_for(plan.batch, largest_batch);
  // Resizing brings every sample to the size of the one with most channels.
  const Size resized = pixels * profile.most_channels * element / sample * sample_in_training * plan.batch;
  plan.resolution = scaled(resolution, *options.gpu_memory / resized);
  return plan;
}

}  // namespace dsverify::gpu
