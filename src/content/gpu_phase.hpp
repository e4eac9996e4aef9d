// The GPU phase: every sample that the decode phase loads goes on to a device.
#pragma once

#include "content/profiler.hpp"
#include "gpu/pass.hpp"
#include "verify/operation.hpp"

namespace dsverify::verify {

using DeviceOpener = std::function<gpu::Opened(int index)>;

class GpuPhase {
 public:
  // Without a device that is a finding, and the samples are still decoded.
  GpuPhase(Operation& operation, const CheckOptions& options, const DeviceOpener& open);

  void conclude();

 private:
  void summarise(const gpu::Pass::Totals& totals);
  void prove_fit(bool device_usable);

  Operation& operation_;
  const CheckOptions& options_;
  std::unique_ptr<gpu::Device> device_;
  std::optional<gpu::Pass> pass_;
  Profiler profiler_;
};

// check(), with the GPU that `open` gives.
Report check_with(const std::string& dataset, const CheckOptions& given, const DeviceOpener& open);

// Throws UsageError.
void validate(const MemoryOptions& options);

}  // namespace dsverify::verify
