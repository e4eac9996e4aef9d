#include "report/gpu_text.hpp"

#include <fmt/format.h>

#include "dsverify/render.hpp"
#include "report/phrases.hpp"
#include "report/profile_text.hpp"

namespace dsverify::report {
namespace {

using enum Cause;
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

std::string cuda_version(uint64_t code) { return format("CUDA {}.{}", code / 1000, code % 1000 / 10); }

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
  Lines lines{format("{} (device {}), {} of {} free", printable(summary.name), summary.device,
                     size(summary.free_bytes), size(summary.total_bytes)),
              format("{} uploaded, {} of them decoded by nvJPEG", number(summary.uploaded),
                     number(summary.nvjpeg_decoded))};
  const auto rate = [](double value) { return number(static_cast<uint64_t>(value)); };
  if (!summary.slowest.empty()) {
    lines.push_back(format("samples a second: read {}, decode {}, upload {}", rate(summary.rates.read),
                           rate(summary.rates.decode), rate(summary.rates.upload)));
    lines.push_back(format("{} is the slowest: a model that takes samples faster will leave the GPU idle",
                           summary.slowest));
  }
  return section("gpu", lines);
}

std::optional<Explanation> explain_gpu(const Finding& finding) {
  const std::string detail = printable(finding.detail);
  const uint64_t expected = finding.expected.value_or(0);
  const uint64_t actual = finding.actual.value_or(0);
  switch (finding.cause) {
    case kNoGpuModule:
      return {{"no GPU pass: the CUDA module could not be loaded: " + detail,
               {},
               {"Build dsverify where nvcc and nvJPEG are installed."}}};
    case kNoGpuDriver:
      return {{"no GPU pass: this machine has no NVIDIA driver",
               {},
               {"Run on a GPU node; a container needs --gpus or --nv."}}};
    case kOldGpuDriver:
      return {{format("no GPU pass: the NVIDIA driver is too old: it has {}, and dsverify was built with {}",
                      cuda_version(actual), cuda_version(expected)),
               {},
               {"Update the driver, or build dsverify with the older toolkit."}}};
    case kNoGpuDevice:
      return {{format("no GPU pass: there is no device {}; the driver shows {}", expected,
                      counted(actual, "GPU")),
               {},
               {"See CUDA_VISIBLE_DEVICES, and whether the job asked for a GPU."}}};
    case kGpuUnusable:
      return {{"no GPU pass: the device cannot be used: " + detail, {}, {"See nvidia-smi."}}};
    case kGpuLost: {
      Lines details{format("It failed on a batch of {}:", counted(finding.count.value_or(0), "sample")),
                    list_examples(finding).at(0)};
      details.push_back(format("{} did not reach it, and may well be sound.",
                               counted(finding.total.value_or(0), "sample")));
      return {{"the GPU failed and cannot go on: " + detail,
               details,
               {"See dmesg for an Xid error, and try another GPU."}}};
    }
    case kGpuFault:
      return of_samples(finding, "did not reach the GPU intact", "did not reach the GPU intact",
                        {"The data loads on the CPU, so suspect the GPU, its memory or its bus."});
    case kTooLargeForGpu:
      return of_samples(finding, "is too large for the GPU", "are too large for the GPU",
                        {format("The pass may use {}, four fifths of what is free. Resize or remove them.",
                                size(expected))});
    case kBatchDoesNotFit:
      return {{format("a batch of {} does not fit{}", size(actual),
                      detail.empty() ? " in --gpu-memory" : " on the GPU: " + detail),
               {},
               {"Try a smaller --batch or --resize."}}};
    case kRefusedByNvjpeg:
      return of_samples(finding, "loads on the CPU, and not with nvJPEG",
                        "load on the CPU, and not with nvJPEG",
                        {"Loaders that decode on the GPU need a fallback for it."});
    default: return std::nullopt;
  }
}

}  // namespace dsverify::report
