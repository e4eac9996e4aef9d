// Takes the place of the scheduler, to tell how much of a command's CPU time no number of cores could share.
//
// It runs every task on one thread, and works out when each would end if it had a core of its own. On exit it
// prints the last of those times, and all the CPU time. The thread is named "serial" outside the tasks, so
// `perf report --sort comm,symbol` shows where that time goes.
#include <pthread.h>
#include <sys/prctl.h>

#include <algorithm>
#include <cstdio>
#include <ctime>
#include <map>
#include <utility>

#include "core/base/limits.hpp"

namespace dsverify::parallel {
namespace {

using Seconds = double;

Seconds time_by(clockid_t clock) {
  timespec now{};
  ::clock_gettime(clock, &now);
  return static_cast<Seconds>(now.tv_sec) + 1e-9 * static_cast<Seconds>(now.tv_nsec);
}

class Meter {
 public:
  Meter() { ::prctl(PR_SET_NAME, "serial"); }
  Meter(const Meter&) = delete;
  Meter& operator=(const Meter&) = delete;
  ~Meter() {
    std::fprintf(stderr, "Serial and all CPU seconds: %.4f %.4f\n", span(), time_by(CLOCK_THREAD_CPUTIME_ID));
  }

  // How long a stage of a loop would take, with its own loops shared out.
  Seconds span_of(const auto& stage) {
    const Seconds start = span();
    stage();
    return span() - start;
  }

  Seconds span_of_task(const auto& task) {
    if (tasks_++ == 0) ::prctl(PR_SET_NAME, "parallel");
    const Seconds taken = span_of(task);
    if (--tasks_ == 0) ::prctl(PR_SET_NAME, "serial");
    return taken;
  }

  // `loop` returns when its last task would end. It cannot end sooner than its busiest lock allows.
  void share_out(const auto& loop) {
    if (tasks_ == 0) held_.clear();
    const Seconds start = span();
    Seconds shared = loop();
    if (tasks_ == 0) {
      for (const auto& [mutex, held] : held_) shared = std::max(shared, held);
    }
    saved_ += span() - start - shared;
  }

  // The other clock is too slow to be read this often.
  void note_lock(const void* mutex) {
    Seconds& held = held_[mutex];
    held -= time_by(CLOCK_MONOTONIC);
  }
  void note_unlock(const void* mutex) {
    const Seconds now = time_by(CLOCK_MONOTONIC);
    if (const auto held = held_.find(mutex); held != held_.end()) held->second += now;
  }

 private:
  Seconds span() const { return time_by(CLOCK_THREAD_CPUTIME_ID) - saved_; }

  Seconds saved_ = 0;
  unsigned tasks_ = 0;
  std::map<const void*, Seconds> held_;
};

Meter meter;

}  // namespace

void with_threads(Threads threads, const Task& body) {
  Limits limits(threads);
  Limits* const outer = std::exchange(Limits::current(), &limits);
  body();
  Limits::current() = outer;
}

unsigned threads_at_hand() { return usual_threads(); }

void drain(const std::function<Task()>& next, Width /*width*/) {
  meter.share_out([&] {
    Seconds given = 0;
    Seconds ended = 0;
    for (Task task;;) {
      given += meter.span_of([&] { task = next(); });
      if (!task) return std::max(given, ended);
      ended = std::max(ended, given + meter.span_of_task([&] { std::exchange(task, nullptr)(); }));
    }
  });
}

void in_order(size_t count, const std::function<Task(size_t)>& work, Width /*width*/) {
  if (count == 1) return work(0)();
  meter.share_out([&] {
    Seconds ended = 0;
    for (size_t index = 0; index < count; ++index) {
      Task rest;
      ended = std::max(ended, meter.span_of_task([&] { rest = work(index); }));
      ended += meter.span_of([&] { std::exchange(rest, nullptr)(); });
    }
    return ended;
  });
}

void for_each_index(size_t count, const std::function<void(size_t)>& body, Width /*width*/) {
  if (count == 1) return body(0);
  const size_t grain = items_per_task(count, usual_threads());
  meter.share_out([&] {
    Seconds ended = 0;
    for (size_t index = 0; index < count;) {
      const auto task = [&, end = std::min(count, index + grain)] {
        while (index < end) body(index++);
      };
      ended = std::max(ended, meter.span_of_task(task));
    }
    return ended;
  });
}

}  // namespace dsverify::parallel

// The linker sends the command's calls here.
extern "C" {
int __real_pthread_mutex_lock(pthread_mutex_t* mutex);
int __real_pthread_mutex_unlock(pthread_mutex_t* mutex);

int __wrap_pthread_mutex_lock(pthread_mutex_t* mutex) {
  const int error = __real_pthread_mutex_lock(mutex);
  if (dsverify::parallel::Limits::current() != nullptr) dsverify::parallel::meter.note_lock(mutex);
  return error;
}

int __wrap_pthread_mutex_unlock(pthread_mutex_t* mutex) {
  if (dsverify::parallel::Limits::current() != nullptr) dsverify::parallel::meter.note_unlock(mutex);
  return __real_pthread_mutex_unlock(mutex);
}
}
