#include "core/report/gpu_text.hpp"

#include <fmt/format.h>

#include "core/report/phrases.hpp"
#include "core/report/profile_text.hpp"
#include "dsverify/render.hpp"

namespace dsverify::report {
namespace {

using fmt::format;

Lines remedies(const MemoryPlan& plan) {
  Lines lines;
  if (plan.subdivisions) {
    lines.push_back(format("a batch of up to {} would; in Darknet, batch={} with subdivisions={}",
                           number(plan.largest_batch.value_or(0)), plan.batch, *plan.subdivisions));
  }
  if (plan.resolution)
    lines.push_back(format("this batch would at {}x{}", plan.resolution->width, plan.resolution->height));
  return lines;
}

}  // namespace

std::string_view name_of(Dtype dtype) {
  return dtype == Dtype::kUint8 ? "uint8" : dtype == Dtype::kFloat16 ? "float16" : "float32";
}

std::string memory_table(const MemoryPlan& plan) {
  Lines lines{
      format("the dataset takes {} as {}", size(plan.dataset_bytes), name_of(plan.dtype)),
      format("a batch of {} takes {}, {}", number(plan.batch), size(plan.batch_bytes),
             plan.activation_factor ? format("with {} times its {} of inputs for the model",
                                             *plan.activation_factor, size(plan.input_bytes))
                                    : "counting inputs only: the model needs more (--activation-factor)")};
  if (plan.fits == true) {
    lines.push_back(format("it fits in {}{}; the largest batch is {}", size(plan.gpu_memory.value_or(0)),
                           plan.allocated ? ", and was allocated" : "",
                           number(plan.largest_batch.value_or(0))));
  } else if (plan.fits) {
    lines.push_back(format("it does not fit in {}", size(plan.gpu_memory.value_or(0))));
    for (const std::string& remedy : remedies(plan)) lines.push_back(remedy);
  }
  return section("memory", lines);
}

std::string gpu_table(const GpuSummary& summary) {
  Lines lines{
      format("{} (device {}), {} of {} free", printable(summary.name), summary.device,
             size(summary.free_bytes), size(summary.total_bytes)),
      format("{} uploaded, {} of them decoded by nvJPEG and {} of those in hardware",
             number(summary.uploaded), number(summary.nvjpeg_decoded), number(summary.hardware_decoded))};
  if (!summary.why_no_hardware.empty() && summary.nvjpeg_decoded != 0)
    lines.push_back("no JPEG decoder in hardware: " + summary.why_no_hardware);
  if (summary.batches_retried != 0)
    lines.push_back(
        format("{} failed, and went again singly: {}",
               summary.batches_retried == 1 ? "1 batch" : number(summary.batches_retried) + " batches",
               summary.why_retried));
  const auto rate = [](double value) { return number(static_cast<uint64_t>(value)); };
  if (!summary.slowest.empty()) {
    lines.push_back(format("samples a second: read {}, decode {}, upload {}", rate(summary.rates.read),
                           rate(summary.rates.decode), rate(summary.rates.upload)));
    lines.push_back(format("{} is the slowest: a model that takes samples faster will leave the GPU idle",
                           summary.slowest));
  }
  return section("gpu", lines);
}

}  // namespace dsverify::report
