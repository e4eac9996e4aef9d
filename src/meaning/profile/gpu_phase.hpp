// The GPU phase: every sample that the decode phase loads goes on to a device.
#pragma once

#include "formats/gpu/pass.hpp"
#include "integrity/dataset/run.hpp"
#include "integrity/verify/covered.hpp"
#include "meaning/profile/observers.hpp"
#include "meaning/profile/profiler.hpp"

namespace dsverify::profile {

using DeviceOpener = std::function<gpu::Opened(int index)>;

class GpuPhase {
 public:
  // Without a device that is a finding, and the samples are still decoded.
  GpuPhase(Run& run, Observers& observers, const CheckOptions& options, const DeviceOpener& open);

  // Fills in the report's `gpu` and `memory`.
  verify::Covered conclude(Report& report);

 private:
  GpuSummary summarise(const gpu::Pass::Totals& totals) const;
  void prove_fit(gpu::Device* usable, std::optional<MemoryPlan>& plan);

  Run& run_;
  const Observers& observers_;
  const CheckOptions& options_;
  std::unique_ptr<gpu::Device> device_;
  std::optional<gpu::Pass> pass_;
  Profiler profiler_;
};

}  // namespace dsverify::profile
