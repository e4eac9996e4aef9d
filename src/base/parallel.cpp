#include "base/parallel.hpp"

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/parallel_invoke.h>
#include <oneapi/tbb/parallel_pipeline.h>
#include <oneapi/tbb/task_arena.h>
#include <sched.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <fstream>
#include <string>
#include <thread>

namespace dsverify::parallel {
namespace {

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

size_t tasks_in_flight() { return 2 * static_cast<size_t>(tbb::this_task_arena::max_concurrency()); }

}  // namespace

unsigned available_cpus() {
  cpu_set_t allowed;
  const double cpus = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                          ? static_cast<double>(CPU_COUNT(&allowed))
                          : static_cast<double>(std::thread::hardware_concurrency());
  return static_cast<unsigned>(std::max(1.0, std::min(cpus, cgroup_cpus())));
}

void with_threads(unsigned threads, unsigned most, const Task& body) {
  const tbb::global_control limit(tbb::global_control::max_allowed_parallelism, std::max(threads, most));
  tbb::task_arena(static_cast<int>(threads)).execute(body);
}

void drain(const std::function<Task()>& next, unsigned threads) {
  if (static_cast<int>(threads) > tbb::this_task_arena::max_concurrency())
    return tbb::task_arena(static_cast<int>(threads)).execute([&] { drain(next); });
  const auto produce = [&](tbb::flow_control& flow) {
    Task task = next();
    if (!task) flow.stop();
    return task;
  };
  tbb::parallel_pipeline(
      tasks_in_flight(),
      tbb::make_filter<void, Task>(tbb::filter_mode::serial_in_order, produce) &
          tbb::make_filter<Task, void>(tbb::filter_mode::parallel, [](const Task& task) { task(); }));
}

void in_order(size_t count, const std::function<Task(size_t)>& work) {
  if (count == 1) return work(0)();
  size_t next = 0;
  const auto produce = [&](tbb::flow_control& flow) {
    if (next == count) flow.stop();
    return next++;
  };
  const auto start = [&](size_t index) { return tbb::this_task_arena::isolate([&] { return work(index); }); };
  const auto finish = [](const Task& rest) { tbb::this_task_arena::isolate(rest); };
  tbb::parallel_pipeline(tasks_in_flight(),
                         tbb::make_filter<void, size_t>(tbb::filter_mode::serial_in_order, produce) &
                             tbb::make_filter<size_t, Task>(tbb::filter_mode::parallel, start) &
                             tbb::make_filter<Task, void>(tbb::filter_mode::serial_in_order, finish));
}

void for_each_index(size_t count, const std::function<void(size_t)>& body) {
  if (count == 1) return body(0);
  tbb::parallel_for(size_t{0}, count, body);
}

// Isolated, so that the caller does not take up other large tasks while it holds its buffers.
void both(const Task& first, const Task& second) {
  tbb::this_task_arena::isolate([&] { tbb::parallel_invoke(first, second); });
}

}  // namespace dsverify::parallel
