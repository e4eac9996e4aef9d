#include "content/gpu_phase.hpp"

#include <algorithm>

#include "gpu/plan.hpp"

namespace dsverify::verify {

void validate(const MemoryOptions& options) {
  constexpr uint64_t kMost = 1'000'000'000;
  const auto in_range = [&](uint64_t number) { return number >= 1 && number <= kMost; };
  if (!in_range(options.batch.value_or(1))) throw UsageError("--batch takes 1 to 1,000,000,000");
  if (options.resize && !(in_range(options.resize->width) && in_range(options.resize->height)))
    throw UsageError("--resize takes sides of 1 to 1,000,000,000");
  if (const double factor = options.activation_factor.value_or(0); !(factor >= 0 && factor <= kMost))
    throw UsageError("--activation-factor takes 0 to 1,000,000,000");
}

GpuPhase::GpuPhase(Operation& operation, const CheckOptions& options, const DeviceOpener& open)
    : operation_(operation), options_(options), profiler_(operation.io.tmp_dir) {
  Decoding& decoding = operation.decoding;
  decoding.asked = true;
  if (options.memory.any()) decoding.profiler = &profiler_;
  gpu::Opened opened = open(options.device);
  if (!opened.device) {
    operation.findings.add(opened.failure);
    return;
  }
  operation.ran(Phase::kGpu);
  device_ = std::move(opened.device);
  decoding.keep = sample::Keep::kUpload;
  decoding.on_sample = [&pass = pass_.emplace(*device_)](const Location& location, sample::Sample& sample) {
    for (sample::Tensor& tensor : sample.tensors) pass.submit(location, std::move(tensor));
  };
}

void GpuPhase::conclude() {
  const gpu::Pass::Totals totals = pass_ ? pass_->finish() : gpu::Pass::Totals{};
  for (const Finding& finding : totals.findings) operation_.findings.add(finding);
  if (device_) summarise(totals);
  if (options_.memory.any()) prove_fit(device_ && !totals.device_lost);
}

void GpuPhase::summarise(const gpu::Pass::Totals& totals) {
  const auto [name, free_bytes, total_bytes] = device_->describe();
  GpuSummary& summary = operation_.report.gpu.emplace(GpuSummary{
      options_.device, name, free_bytes, total_bytes, totals.uploaded, totals.nvjpeg_decoded, {}, {}});
  if (totals.uploaded == 0) return;
  const auto rate = [&](double seconds) {
    return static_cast<double>(totals.uploaded) / std::max(seconds, 1e-9);
  };
  const double threads = operation_.threads;
  // The CPU and nvJPEG work side by side.
  summary.rates = {rate(operation_.io.reading.seconds() / threads),
                   rate(std::max(operation_.decoding.loading.seconds() / threads, totals.decode_seconds)),
                   rate(totals.upload_seconds)};
  const auto [read, decode, upload] = summary.rates;
  summary.slowest =
      std::min<std::pair<double, Bytes>>({{read, "read"}, {decode, "decode"}, {upload, "upload"}}).second;
}

void GpuPhase::prove_fit(bool device_usable) {
  MemoryOptions memory = options_.memory;
  if (device_ && !memory.gpu_memory) memory.gpu_memory = device_->describe().free_bytes;
  const Profile profile = profiler_.finish();
  std::optional<MemoryPlan>& plan = operation_.report.memory = gpu::plan_memory(profile, memory);
  if (!plan) return;
  // The device is the judge of its own memory; a size given for another is taken at its word.
  bool fits = !options_.memory.gpu_memory || plan->fits == true;
  std::string refusal;
  if (device_usable && fits) {
    const gpu::Status status = device_->try_allocating(plan->batch_bytes);
    if (status.kind > gpu::Status::Kind::kOutOfMemory)
      return operation_.findings.add({Cause::kGpuUnusable, "", status.message});
    plan->allocated = fits = status.kind == gpu::Status::Kind::kOk;
    plan->fits = fits;
    refusal = status.message;
  }
  if (!fits)
    operation_.findings.add(
        {.cause = Cause::kBatchDoesNotFit, .detail = refusal, .actual = plan->batch_bytes});
}

}  // namespace dsverify::verify
