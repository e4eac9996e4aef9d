// What the machine, and the limits of the job, allow this process.
#pragma once

#include "base/parallel.hpp"

namespace dsverify {

// `asked` is --threads, or zero for the CPUs that affinity and the cgroup's quota allow, and more to wait
// with.
parallel::Threads threads_to_use(unsigned asked);

}  // namespace dsverify
