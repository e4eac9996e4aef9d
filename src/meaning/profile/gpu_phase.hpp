// The GPU phase: every sample that the decode phase loads goes on to a device.
#pragma once

#include "formats/gpu/pass.hpp"
#include "integrity/dataset/run.hpp"
#include "meaning/content/decoding.hpp"
#include "meaning/content/profiler.hpp"

namespace dsverify::content {

using DeviceOpener = std::function<gpu::Opened(int index)>;

class GpuPhase {
 public:
  // Without a device that is a finding, and the samples are still decoded.
  GpuPhase(Run& run, Decoding& decoding, const CheckOptions& options, const DeviceOpener& open);

  // Fills in the report's `gpu` and `memory`.
  verify::Covered conclude(Report& report);

 private:
  GpuSummary summarise(const gpu::Pass::Totals& totals) const;
  void prove_fit(gpu::Device* usable, std::optional<MemoryPlan>& plan);

  Run& run_;
  const Decoding& decoding_;
  const CheckOptions& options_;
  std::unique_ptr<gpu::Device> device_;
  std::optional<gpu::Pass> pass_;
  Profiler profiler_;
};

}  // namespace dsverify::content
