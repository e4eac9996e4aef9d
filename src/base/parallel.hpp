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

// Calls `work` for a few indexes at a time, in parallel, and runs the tasks that it returns one after
// another, in the order of their indexes. A thread that waits inside `work` takes up no other index.
void in_order(size_t count, const std::function<Task(size_t)>& work);

void for_each_index(size_t count, const std::function<void(size_t)>& body);

void both(const Task& first, const Task& second);

}  // namespace dsverify::parallel
