#include "core/hash/batch.hpp"

#include <stdexcept>

#include "core/hash/lanes.hpp"

#ifdef __x86_64__
#include <cpuid.h>
#endif

namespace dsverify::hash {
namespace {

void run_openssl(std::span<Job> jobs) {
  for (const Job& job : jobs) *job.digest = sha256(job.message);
}

#ifdef __x86_64__
bool has_sha_extensions() {
  unsigned eax = 0;
  unsigned ebx = 0;
  unsigned ecx = 0;
  unsigned edx = 0;
  return __get_cpuid_count(7, 0, &eax, &ebx, &ecx, &edx) != 0 && (ebx & bit_SHA) != 0;
}
#endif

}  // namespace

std::vector<Kernel> available_kernels() {
  std::vector<Kernel> kernels;
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw")) {
    kernels.push_back({"avx512", run_in_lanes<16, compress_avx512>});
  }
  if (has_sha_extensions() && __builtin_cpu_supports("sse4.1")) {
    kernels.push_back({"shani", run_in_lanes<2, compress_shani>});
  }
#endif
  kernels.push_back({"openssl", run_openssl});
  return kernels;
}

Kernel choose_kernel(std::string_view name) {
  std::string choices = "auto";
  for (const Kernel& kernel : available_kernels()) {
    if (name.empty() || name == "auto" || name == kernel.name) return kernel;
    choices += ", " + std::string(kernel.name);
  }
  throw std::invalid_argument("this CPU can run: " + choices);
}

}  // namespace dsverify::hash
