// The module's entry: opens a device, or says exactly why there is none.
#include "device.hpp"
#include "runtime.hpp"

namespace dsverify::cuda {
namespace {

gpu::Opened open(int index) {
  // With no driver at all, every other call says "insufficient driver".
  int driver = 0;
  require(cudaDriverGetVersion(&driver), "cudaDriverGetVersion");
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (driver == 0 || status == cudaErrorStubLibrary) return {nullptr, {Cause::kNoGpuDriver}};
  if (status == cudaErrorInsufficientDriver)
    return {nullptr, {.cause = Cause::kOldGpuDriver, .expected = CUDART_VERSION, .actual = driver}};
  if (status != cudaErrorNoDevice) require(status, "cudaGetDeviceCount");
  if (index >= count) return {nullptr, {.cause = Cause::kNoGpuDevice, .expected = index, .actual = count}};
  return {make_device(index)};
}

}  // namespace

extern "C" __attribute__((visibility("default"))) gpu::CudaEntry dsverify_cuda;

void dsverify_cuda(int index, gpu::Opened& opened) {
  try {
    opened = open(index);
  } catch (const Error& error) {
    opened = {nullptr, {Cause::kGpuUnusable, "", error.what()}};
  }
}

}  // namespace dsverify::cuda
