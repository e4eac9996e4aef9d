// Findings of the GPU pass.
#include <fmt/format.h>

#include "core/report/facts.hpp"
#include "core/report/phrases.hpp"
#include "dsverify/render.hpp"

namespace dsverify::report {
namespace {

using enum Cause;
using fmt::format;

std::string cuda_version(uint64_t code) { return format("CUDA {}.{}", code / 1000, code % 1000 / 10); }

}  // namespace

std::vector<Wording> gpu_wordings() {
  return {
      {kNoGpuModule,
       [](const Facts& f) -> Explanation {
         return {"no GPU pass: the CUDA module could not be loaded: " + f.detail,
                 {},
                 {"Build dsverify where nvcc and nvJPEG are installed."}};
       }},
      {kNoGpuDriver,
       [](const Facts&) -> Explanation {
         return {"no GPU pass: this machine has no NVIDIA driver",
                 {},
                 {"Run on a GPU node; a container needs --gpus or --nv."}};
       }},
      {kOldGpuDriver,
       [](const Facts& f) -> Explanation {
         return {
             format("no GPU pass: the NVIDIA driver is too old: it has {}, and dsverify was built with {}",
                    cuda_version(f.actual), cuda_version(f.expected)),
             {},
             {"Update the driver, or build dsverify with the older toolkit."}};
       }},
      {kNoGpuDevice,
       [](const Facts& f) -> Explanation {
         return {format("no GPU pass: there is no device {}; the driver shows {}", f.expected,
                        counted(f.actual, "GPU")),
                 {},
                 {"See CUDA_VISIBLE_DEVICES, and whether the job asked for a GPU."}};
       }},
      {kGpuUnusable,
       [](const Facts& f) -> Explanation {
         return {"no GPU pass: the device cannot be used: " + f.detail, {}, {"See nvidia-smi."}};
       }},
      {kGpuLost,
       [](const Facts& f) -> Explanation {
         Lines details = Lines{format("It failed on a batch of {}:", counted(f.count, "sample"))} +
                         list_examples(f.finding);
         details.push_back(format("{} did not reach it, and may well be sound.",
                                  counted(f.finding.total.value_or(0), "sample")));
         return {"the GPU failed and cannot go on: " + f.detail,
                 details,
                 {"See dmesg for an Xid error, and try another GPU."}};
       }},
      {kGpuFault,
       [](const Facts& f) -> Explanation {
         return of_samples(f.finding, "did not reach the GPU intact", "did not reach the GPU intact",
                           {"The data loads on the CPU, so suspect the GPU, its memory or its bus."});
       }},
      {kTooLargeForGpu,
       [](const Facts& f) -> Explanation {
         return of_samples(f.finding, "is too large for the GPU", "are too large for the GPU",
                           {format("The pass may use {}, four fifths of what is free. Resize or remove them.",
                                   size(f.expected))});
       }},
      {kBatchDoesNotFit,
       [](const Facts& f) -> Explanation {
         return {format("a batch of {} does not fit{}", size(f.actual),
                        f.detail.empty() ? " in --gpu-memory" : " on the GPU: " + f.detail),
                 {},
                 {"Try a smaller --batch or --resize."}};
       }},
      {kNoVerdictOnModel,
       [](const Facts& f) -> Explanation { return {"no verdict on whether the model fits: " + f.detail}; }},
      {kRefusedByNvjpeg,
       [](const Facts& f) -> Explanation {
         return of_samples(f.finding, "loads on the CPU, and not with nvJPEG",
                           "load on the CPU, and not with nvJPEG",
                           {"Loaders that decode on the GPU need a fallback for it."});
       }},
      {kNvjpegBroken,
       [](const Facts& f) -> Explanation {
         return {"nvJPEG fails on a JPEG that is known to be sound: " + f.detail,
                 {format("{} did not reach the GPU, and may well be sound.",
                         counted(f.finding.total.value_or(0), "sample"))},
                 {"Suspect the driver, the GPU, or an nvJPEG that does not suit them."}};
       }},
      {kGpuMemoryTaken,
       [](const Facts& f) -> Explanation {
         return {"the GPU has run out of memory that was free at the start",
                 {format("{} did not reach it, and may well be sound.",
                         counted(f.finding.total.value_or(0), "sample"))},
                 {"Another process has probably taken it: see nvidia-smi."}};
       }},
  };
}

}  // namespace dsverify::report
