// All use of TBB. Exceptions thrown by tasks reach the caller.
#pragma once

#include <cstddef>
#include <functional>

namespace dsverify::parallel {

using Task = std::function<void()>;

// The CPUs that affinity and the cgroup's quota allow.
unsigned available_cpus();

// Runs `body` so that the functions below use `threads` threads, even more than there are CPUs.
// One of them may ask for up to `most`.
void with_threads(unsigned threads, unsigned most, const Task& body);

// Calls `next` serially until it returns an empty task, and runs every task that it returned in
// parallel. Only a few tasks per thread exist at a time.
// Tasks that mostly wait for a disk can ask for more `threads` than the others have.
void drain(const std::function<Task()>& next, unsigned threads = 0);

void for_each_index(size_t count, const std::function<void(size_t)>& body);

void both(const Task& first, const Task& second);

}  // namespace dsverify::parallel
