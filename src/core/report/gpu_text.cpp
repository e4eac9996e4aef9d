#include "core/report/gpu_text.hpp"

#include <fmt/format.h>

#include "core/report/facts.hpp"
#include "core/report/phrases.hpp"
#include "core/report/profile_text.hpp"
#include "core/report/reasons.hpp"
#include "dsverify/render.hpp"

namespace dsverify::report {
namespace {

using fmt::format;

std::string sides(const Resolution& size) { return format("{}x{}", size.width, size.height); }

// Without a model, nothing may read as if training fitted.
Lines lines_of_inputs(const MemoryPlan& plan) {
  Lines lines{format("a batch of {} takes {}, {}", number(plan.batch), size(plan.batch_bytes),
                     plan.activation_factor
                         ? format("with {} times its {} of inputs for the model", *plan.activation_factor,
                                  size(plan.input_bytes))
                         : "counting inputs only: the model needs more (--model or --activation-factor)")};
  if (!plan.fits) return lines;
  const std::string what = plan.activation_factor ? "its inputs and that allowance" : "its inputs";
  lines.push_back(format("{} {} in {}{}", what, *plan.fits ? "fit" : "do not fit",
                         size(plan.gpu_memory.value_or(0)),
                         plan.allocated == true ? ", and were allocated" : ""));
  if (plan.largest_batch != 0U)
    lines.push_back(
        format("there is room for those of {}", counted(plan.largest_batch.value_or(0), "sample")));
  if (plan.resolution)
    lines.push_back(format("there is room for those of this batch at {}", sides(*plan.resolution)));
  return lines;
}

Lines remedies(const MemoryPlan& plan, const ModelPlan& model) {
  Lines lines;
  if (plan.subdivisions)
    lines.push_back(format("subdivisions={} is the fewest that could fit", *plan.subdivisions));
  if (plan.largest_batch == 0U) lines.emplace_back("not even one image fits at this size");
  if (plan.resolution)
    lines.push_back(format("{} is the largest size that could fit", sides(*plan.resolution)));
  if (model.size_for_one_image)
    lines.push_back(format("with subdivisions={}, {} could", plan.batch, sides(*model.size_for_one_image)));
  return lines;
}

Lines lines_of_model(const MemoryPlan& plan, const ModelPlan& model) {
  if (!model.bytes) return {"no verdict: " + phrase({model.no_verdict, model.no_verdict_detail})};
  Lines lines{format("a step of training takes {}, for {} at {}", size(*model.bytes),
                     counted(model.images, "image"), sides(model.training_size))};
  if (sides(model.size) != sides(model.training_size))
    lines.push_back(
        format("training starts at that size, and not at {}, since the cfg has `random`", sides(model.size)));
  lines.emplace_back("the driver and cuDNN take 0.5 to 1.5 GB more");
  const std::string memory = size(plan.gpu_memory.value_or(0));
  if (plan.fits == false) return lines + Lines{"it does not fit in " + memory} + remedies(plan, model);
  if (plan.fits)
    lines.push_back(model.tight == true ? format("it is tight in {}, and may run out of memory", memory)
                                        : "it fits in " + memory);
  return lines;
}

}  // namespace

std::string_view name_of(Dtype dtype) {
  return dtype == Dtype::kUint8 ? "uint8" : dtype == Dtype::kFloat16 ? "float16" : "float32";
}

std::string memory_table(const MemoryPlan& plan) {
  return section("memory",
                 Lines{format("the dataset takes {} as {}", size(plan.dataset_bytes), name_of(plan.dtype))} +
                     (plan.model ? lines_of_model(plan, *plan.model) : lines_of_inputs(plan)));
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
