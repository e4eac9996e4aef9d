// What the machine, and the limits of the job, allow this process.
#pragma once

#include <string>

#include "core/base/parallel.hpp"

namespace dsverify {

// `asked` is --threads, or zero for the CPUs that affinity and the cgroup's quota allow, and more to wait
// with.
parallel::Threads threads_to_use(unsigned asked);

// The calling thread, and those that it starts, then get a CPU and a drive only when nothing else wants them.
// That cannot be undone.
void become_idle();
bool is_idle();

// Of an environment variable. Empty if it is not set.
std::string variable(const char* name);
// The first that is not empty.
std::string first_set(std::initializer_list<std::string> values);
// Whether a setting says 1, yes, on or true.
bool is_on(const std::string& setting);

}  // namespace dsverify
