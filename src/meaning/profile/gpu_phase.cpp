#include "meaning/profile/gpu_phase.hpp"

#include <algorithm>

#include "meaning/profile/memory_plan.hpp"

namespace dsverify::profile {

GpuPhase::GpuPhase(Run& run, Observers& observers, const CheckOptions& options, const DeviceOpener& open)
    : run_(run), observers_(observers), options_(options) {
  observers.asked = true;
  if (options.memory.any()) observers.profiler = &profiler_;
  gpu::Opened opened = open(options.device);
  if (!opened.device) {
    run.findings.add(opened.failure);
    return;
  }
  device_ = std::move(opened.device);
  observers.keep.data = sample::Keep::Data::kForUpload;
  observers.on_sample = [&pass = pass_.emplace(*device_)](const Location& location, sample::Sample& sample) {
    for (sample::Tensor& tensor : sample.tensors) pass.submit(location, std::move(tensor));
  };
}

verify::Covered GpuPhase::conclude(Report& report) {
  const gpu::Pass::Totals totals = pass_ ? pass_->finish() : gpu::Pass::Totals{};
  for (const Finding& finding : totals.findings) run_.findings.add(finding);
  if (device_) report.gpu = summarise(totals);
  if (options_.memory.any()) prove_fit(totals.device_lost ? nullptr : device_.get(), report.memory);
  return device_ ? verify::Covered{{verify::Phase::kGpu}} : verify::Covered{};
}

GpuSummary GpuPhase::summarise(const gpu::Pass::Totals& totals) const {
  const gpu::Device::Description device = device_->describe();
  GpuSummary summary{.device = options_.device,
                     .name = device.name,
                     .free_bytes = device.free_bytes,
                     .total_bytes = device.total_bytes,
                     .uploaded = totals.uploaded,
                     .nvjpeg_decoded = totals.nvjpeg_decoded,
                     .hardware_decoded = totals.hardware_decoded,
                     .batches_retried = totals.batches_retried,
                     .why_retried = totals.why_retried,
                     .why_no_hardware = device.why_no_hardware};
  if (totals.uploaded == 0) return summary;
  const auto rate = [&](double seconds) {
    return static_cast<double>(totals.uploaded) / std::max(seconds, 1e-9);
  };
  const double threads = run_.runtime.threads;
  // The CPU and nvJPEG work side by side.
  summary.rates = {rate(run_.runtime.io.reading.seconds() / threads),
                   rate(std::max(observers_.loading.seconds() / threads, totals.decode_seconds)),
                   rate(totals.upload_seconds)};
  const auto [read, decode, upload] = summary.rates;
  summary.slowest =
      std::min<std::pair<double, Bytes>>({{read, "read"}, {decode, "decode"}, {upload, "upload"}}).second;
  return summary;
}

void GpuPhase::prove_fit(gpu::Device* usable, std::optional<MemoryPlan>& plan) {
  MemoryOptions memory = options_.memory;
  if (device_ && !memory.gpu_memory) memory.gpu_memory = device_->describe().free_bytes;
  plan = plan_memory(profiler_.profile(), memory);
  if (!plan) return;
  if (plan->model && !plan->model->bytes)
    return run_.findings.add(finding_with(Cause::kNoVerdictOnModel, "",
                                          {plan->model->no_verdict, plan->model->no_verdict_detail}));
  bool fits = plan->fits != false;
  std::string refusal;
  if (usable != nullptr && (fits || !options_.memory.gpu_memory)) {
    // WSL2 grants more than the card has, out of the host's memory.
    const gpu::Status status = plan->batch_bytes > usable->describe().free_bytes
                                   ? gpu::Status{gpu::Status::Kind::kOutOfMemory, "it has less free"}
                                   : usable->try_allocating(plan->batch_bytes);
    if (status.kind > gpu::Status::Kind::kOutOfMemory)
      return run_.findings.add({Cause::kGpuUnusable, "", status.message});
    plan->allocated = status.kind == gpu::Status::Kind::kOk;
    plan->fits = fits = fits && status.kind == gpu::Status::Kind::kOk;
    if (!fits) refusal = status.message.empty() ? "too little would be left for the driver" : status.message;
  }
  if (!fits)
    run_.findings.add({.cause = Cause::kBatchDoesNotFit, .detail = refusal, .actual = plan->batch_bytes});
}

}  // namespace dsverify::profile
