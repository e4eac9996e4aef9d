// base/parallel.hpp on plain threads, which ThreadSanitizer can follow.
#include "base/parallel.hpp"

#include <future>
#include <mutex>
#include <vector>

namespace dsverify::parallel {
namespace {

thread_local unsigned threads_allowed = 1;

void on_each_thread(const Task& work) {
  std::vector<std::future<void>> others;
  for (unsigned i = 1; i < threads_allowed; ++i) others.push_back(std::async(std::launch::async, work));
  work();
  for (std::future<void>& other : others) other.get();
}

}  // namespace

unsigned available_cpus() { return 4; }

void with_threads(unsigned threads, unsigned /*most*/, const Task& body) {
  threads_allowed = threads;
  body();
}

void drain(const std::function<Task()>& next, unsigned /*threads*/) {
  std::mutex mutex;
  bool done = false;
  const auto take = [&] {
    const std::lock_guard lock(mutex);
    Task task = done ? nullptr : next();
    done = !task;
    return task;
  };
  on_each_thread([&] {
    while (const Task task = take()) task();
  });
}

void for_each_index(size_t count, const std::function<void(size_t)>& body) {
  size_t index = 0;
  drain([&] { return index == count ? nullptr : Task([&body, at = index++] { body(at); }); });
}

void in_order(size_t count, const std::function<Task(size_t)>& work) {
  for (size_t first = 0; first < count; first += threads_allowed) {
    std::vector<Task> rests(std::min<size_t>(threads_allowed, count - first));
    for_each_index(rests.size(), [&](size_t i) { rests[i] = work(first + i); });
    for (const Task& rest : rests) rest();
  }
}

void both(const Task& first, const Task& second) {
  for_each_index(2, [&](size_t index) { (index == 0 ? first : second)(); });
}

}  // namespace dsverify::parallel
