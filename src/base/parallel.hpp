// All use of TBB. Exceptions thrown by tasks reach the caller.
#pragma once

#include <cstddef>
#include <functional>

namespace dsverify::parallel {

using Task = std::function<void()>;

// The CPUs that affinity and the cgroup's quota allow.
unsigned available_cpus();

// Runs `body` so that the functions below use `threads` threads, even more than there are CPUs.
void with_threads(unsigned threads, const Task& body);

// Calls `next` serially until it returns an empty task, and runs every task that it returned in
// parallel. Only a few tasks per thread exist at a time.
void drain(const std::function<Task()>& next);

void for_each_index(size_t count, const std::function<void(size_t)>& body);

void both(const Task& first, const Task& second);

}  // namespace dsverify::parallel
