#include "core/base/machine.hpp"

#include <sched.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <string>
#include <thread>

#include "core/base/bytes.hpp"

namespace dsverify {
namespace {

// At 2 ms a call, so many keep two CPUs busy with small files.
constexpr uint64_t kMostWaitingThreads = 256;
// A thread holds up to two files open, and the rest of the program needs some.
constexpr uint64_t kDescriptorsPerThread = 4;
// glibc's malloc reserves 64 MiB for a thread, and twice that while it does so.
constexpr uint64_t kAddressSpacePerThread = 128 * kMiB;

// The tightest CPU quota from this process's cgroup up to the root, in version 1 or 2.
double cgroup_cpus() {
  double cpus = INFINITY;
  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    const bool unified = line.starts_with("0::");
    if (!unified && line.find("cpu,") == std::string::npos && line.find("cpu:") == std::string::npos)
      continue;
    for (std::filesystem::path group = line.substr(line.find('/'));; group = group.parent_path()) {
      double quota = 0;
      double period = 0;
      if (unified) {
        std::ifstream("/sys/fs/cgroup" + group.string() + "/cpu.max") >> quota >> period;
      } else {
        std::ifstream("/sys/fs/cgroup/cpu" + group.string() + "/cpu.cfs_quota_us") >> quota;
        std::ifstream("/sys/fs/cgroup/cpu" + group.string() + "/cpu.cfs_period_us") >> period;
      }
      if (quota > 0 && period > 0) cpus = std::min(cpus, std::ceil(quota / period));
      if (!group.has_relative_path()) break;
    }
  }
  return cpus;
}

unsigned available_cpus() {
  cpu_set_t allowed;
  const double cpus = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                          ? static_cast<double>(CPU_COUNT(&allowed))
                          : static_cast<double>(std::thread::hardware_concurrency());
  return static_cast<unsigned>(std::max(1.0, std::min(cpus, cgroup_cpus())));
}

uint64_t soft_limit(decltype(RLIMIT_AS) resource) {
  rlimit limit{RLIM_INFINITY, RLIM_INFINITY};
  ::getrlimit(resource, &limit);
  return limit.rlim_cur;
}

}  // namespace

parallel::Threads threads_to_use(unsigned asked) {
  const uint64_t affordable =
      std::max<uint64_t>(1, std::min(soft_limit(RLIMIT_AS) / kAddressSpacePerThread,
                                     soft_limit(RLIMIT_NOFILE) / kDescriptorsPerThread));
  const auto within_limits = [&](uint64_t threads) {
    return static_cast<unsigned>(std::min(threads, affordable));
  };
  const unsigned usual = within_limits(asked != 0 ? asked : available_cpus());
  return {usual, asked != 0 ? usual : std::max(usual, within_limits(kMostWaitingThreads))};
}

void become_idle() {
  const sched_param none{};
  ::sched_setscheduler(0, SCHED_IDLE, &none);
  // glibc has no wrapper or constants for this. They are those of ioprio_set(2).
  constexpr int kOneThread = 1;
  constexpr int kIdleClass = 3 << 13;
  ::syscall(SYS_ioprio_set, kOneThread, 0, kIdleClass);
}

bool is_idle() { return ::sched_getscheduler(0) == SCHED_IDLE; }

std::string first_set(std::initializer_list<std::string> values) {
  for (const std::string& value : values) {
    if (!value.empty()) return value;
  }
  return "";
}

bool is_on(const std::string& setting) {
  const std::string word = ascii_lower(setting);
  return word == "1" || word == "yes" || word == "on" || word == "true";
}

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

}  // namespace dsverify
