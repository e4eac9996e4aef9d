#include "formats/gpu/device.hpp"

#include "core/base/module.hpp"

namespace dsverify::gpu {

Opened open_cuda_device(int index) {
  const ModuleEntry module = load_module("cuda");
  Opened opened{nullptr, {Cause::kNoGpuModule, "", module.failure}};
  if (module.address != nullptr) reinterpret_cast<CudaEntry*>(module.address)(index, opened);
  return opened;
}

}  // namespace dsverify::gpu
