#include "meaning/profile/model_plan.hpp"

#include <algorithm>
#include <cmath>

#include "meaning/conventions/darknet/darknet.hpp"

namespace dsverify::profile {
namespace {

namespace darknet = conventions::darknet;

// The driver and cuDNN's workspace take somewhere between these.
constexpr double kLeastOverhead = 0.5e9;
constexpr double kMostOverhead = 1.5e9;

// A network, and the memory that a step of it may take.
class Fitting {
 public:
  Fitting(const darknet::Network& network, uint64_t gpu_memory)
      : network_(network), room_(static_cast<double>(gpu_memory) - kLeastOverhead) {}

  // `size` is what the cfg would say, so training may use a larger one.
  uint64_t most_images(Resolution size) const {
    const darknet::Footprint footprint = network_.footprint(network_.training_size(size));
    return static_cast<uint64_t>(std::clamp((room_ - footprint.weights) / footprint.each_image, 0.0, 1e18));
  }

  // In the same proportions, as nearly as multiples of 32 allow.
  std::optional<Resolution> largest_size(Resolution full, uint64_t images) const {
    // Some networks halve their sides more than five times, and so can be built only at every few steps.
    constexpr uint64_t kMostStepsSkipped = 8;
    const uint64_t longer = std::max(full.width, full.height);
    const auto size_at = [&](uint64_t steps) {
      const auto side = [&](uint64_t length) {
        return std::max<uint64_t>((2 * length * steps + longer) / (2 * longer), 1) * darknet::kStepOfSides;
      };
      return Resolution{side(full.width), side(full.height)};
    };
    const auto nearest_sound = [&](uint64_t steps) -> std::optional<Resolution> {
      for (uint64_t skipped = 0; skipped < std::min(steps, kMostStepsSkipped); ++skipped) {
        if (can_be_trained_at(size_at(steps - skipped))) return size_at(steps - skipped);
      }
      return std::nullopt;
    };
    // The largest number of steps that fits lies between these.
    uint64_t fitting = 0;
    for (uint64_t too_many = longer / darknet::kStepOfSides + 1; too_many - fitting > 1;) {
      const uint64_t middle = (fitting + too_many) / 2;
      const std::optional<Resolution> size = nearest_sound(middle);
      (!size || most_images(*size) >= images ? fitting : too_many) = middle;
    }
    return nearest_sound(fitting);
  }

 private:
  bool can_be_trained_at(Resolution size) const {
    return !network_.footprint(size).fault && !network_.footprint(network_.training_size(size)).fault;
  }

  const darknet::Network& network_;
  double room_;
};

}  // namespace

std::optional<uint64_t> subdivisions_for(uint64_t batch, uint64_t most_in_part) {
  if (most_in_part == 0) return std::nullopt;
  uint64_t part = std::min(most_in_part, batch);
  while (batch % part != 0) --part;
  return batch / part;
}

uint64_t whole_bytes(long double size) {
  return static_cast<uint64_t>(std::min<long double>(std::ceil(size), INT64_MAX));
}

MemoryPlan plan_training(const MemoryOptions& options) {
  const darknet::Network network = darknet::load_network(options.model);
  const Resolution size = options.resize.value_or(network.size());
  MemoryPlan plan;
  plan.gpu_memory = options.gpu_memory;
  plan.batch = options.batch.value_or(std::max<uint64_t>(network.batch(), 1));
  ModelPlan& model = plan.model.emplace();
  model.size = size;
  model.training_size = network.training_size(size);
  model.images =
      plan.batch / std::clamp<uint64_t>(options.subdivisions.value_or(network.subdivisions()), 1, plan.batch);
  const auto [width, height] = model.training_size;
  plan.batch_bytes = plan.input_bytes = whole_bytes(static_cast<long double>(sizeof(float)) * width * height *
                                                    network.channels() * model.images);

  const darknet::Footprint footprint = network.footprint(model.training_size);
  const Remark as_built = network.footprint(size).fault;
  const Remark fault = as_built ? as_built : footprint.fault;
  if (fault || !footprint.unknown.empty()) {
    model.no_verdict = fault ? fault.reason : Reason::kUnknownLayer;
    model.no_verdict_detail = fault ? fault.detail : footprint.unknown;
    return plan;
  }
  model.bytes = plan.batch_bytes = whole_bytes(footprint.bytes_for(model.images));
  if (!options.gpu_memory) return plan;

  const Fitting fitting(network, *options.gpu_memory);
  const uint64_t most_images = fitting.most_images(size);
  const bool fits = model.images <= most_images;
  plan.largest_batch = most_images;
  plan.fits = fits;
  model.tight =
      fits && static_cast<double>(*options.gpu_memory) - footprint.bytes_for(model.images) < kMostOverhead;
  if (fits) return plan;
  plan.subdivisions = subdivisions_for(plan.batch, most_images);
  plan.resolution = fitting.largest_size(size, model.images);
  if (most_images == 0 && model.images > 1) model.size_for_one_image = fitting.largest_size(size, 1);
  return plan;
}

}  // namespace dsverify::profile
