// The loops of parallel.hpp, on oneTBB.
//
// TBB ends the process if a thread of its own does not start. So every slot of our arena is reserved, which
// leaves it none to start, and we lend it as many threads as the running loops may have.

// Before oneTBB 2021.6, task_group::defer() needs this.
#define TBB_PREVIEW_TASK_GROUP_EXTENSIONS 1
#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/parallel_pipeline.h>
#include <oneapi/tbb/task_arena.h>
#include <oneapi/tbb/task_group.h>
#include <pthread.h>
#ifdef DSVERIFY_THREAD_SANITIZER
#include <sanitizer/tsan_interface.h>
#endif

#include <algorithm>
#include <deque>
#include <list>
#include <utility>
#include <vector>

#include "core/base/limits.hpp"

namespace dsverify::parallel {
namespace {

// Enough cheap indexes to pay for a task, and few enough to end together.
constexpr size_t kMostIndexesPerTask = 64;
constexpr size_t kTasksPerThread = 4;

// Tells ThreadSanitizer of an order that TBB keeps: what came before give() comes before what follows take().
struct Handover {
#ifdef DSVERIFY_THREAD_SANITIZER
  void give() { __tsan_release(this); }
  void take() { __tsan_acquire(this); }
#else
  void give() {}
  void take() {}
#endif
};

class Team;
thread_local Team* current_team = nullptr;
thread_local bool in_task = false;

// Gives a variable a value for as long as it exists.
template <class T>
class Setting {
 public:
  Setting(T& variable, T value) : variable_(variable), before_(std::exchange(variable, value)) {}
  Setting(const Setting&) = delete;
  Setting& operator=(const Setting&) = delete;
  ~Setting() { variable_ = before_; }

 private:
  T& variable_;
  T before_;
};

// An arena, and the threads that work in it beside the one that made it.
class Team {
 public:
  explicit Team(Threads threads) : limits_(threads), arena_(static_cast<int>(slots()), slots()) {}
  Team(const Team&) = delete;
  Team& operator=(const Team&) = delete;
  ~Team() {
    std::unique_lock lock(mutex_);
    closing_ = true;
    narrow_to(1);
    for (Helper& helper : helpers_) helper.called.notify_one();
    lock.unlock();
    for (const Helper& helper : helpers_) ::pthread_join(helper.thread, nullptr);
  }

  const Limits& limits() const { return limits_; }

  unsigned idle_besides_caller() const {
    const unsigned usual = limits_.threads_for({});
    return usual - std::min(usual, busy_ + (in_task ? 0 : 1));
  }

  // The calling thread is a member until `work` ends.
  void enter(const Task& work) {
    const Setting team(current_team, this);
    const Setting limits(Limits::current(), &limits_);
    const Setting outside_tasks(in_task, false);
    arena_.execute(work);
  }

  std::list<Width>::iterator begin_loop(Width width) {
    const std::lock_guard lock(mutex_);
    return loops_.insert(loops_.end(), width);
  }

  // Those that only this loop had room for leave, each after its task.
  void end_loop(std::list<Width>::iterator loop) {
    const std::lock_guard lock(mutex_);
    loops_.erase(loop);
    // One helper stays for the tasks that the others leave behind, in case the caller's stack is too small to
    // take them.
    unsigned allowed = std::max(2U, limits_.threads_for({}));
    for (const Width width : loops_) allowed = std::max(allowed, limits_.threads_for(width));
    narrow_to(allowed);
  }

  // Idle threads cost TBB time, so another is called only when all that are there have work.
  void begin_task(Width width) {
    const auto needs_help = [&] { return busy_ >= present_ && present_ < limits_.threads_for(width); };
    if (!in_task) ++busy_;
    if (!needs_help()) return;
    const std::lock_guard lock(mutex_);
    if (needs_help() && (present_ <= helpers_.size() || start_helper())) call(helpers_[present_ - 1]);
  }

  void end_task() {
    if (!in_task) --busy_;
  }

 private:
  // While it waits for `shift`, TBB has it run any task. That lasts as long as `shift_end` exists.
  struct Helper {
    Team* team = nullptr;
    pthread_t thread{};
    std::condition_variable called;
    tbb::task_group shift;
    tbb::task_handle shift_end;
  };

  unsigned slots() const { return limits_.most_threads_for(kWaitsOnCalls); }

  void call(Helper& helper) {
    helper.shift_end = helper.shift.defer([] {});
    helper.called.notify_one();
    ++present_;
  }

  void narrow_to(unsigned threads) {
    while (present_ > threads) helpers_[--present_ - 1].shift_end = {};
  }

  // Work goes on without one that does not start.
  bool start_helper() {
    if (!can_grow_) return false;
    Helper& helper = helpers_.emplace_back();
    helper.team = this;
    const auto start = [](void* own) -> void* {
      static_cast<Helper*>(own)->team->help(*static_cast<Helper*>(own));
      return nullptr;
    };
    pthread_attr_t attributes;
    ::pthread_attr_init(&attributes);
    // TBB takes every stack to be of its own size, and gives no task to a thread that seems to be half way
    // down it.
    ::pthread_attr_setstacksize(&attributes,
                                tbb::global_control::active_value(tbb::global_control::thread_stack_size));
    can_grow_ = ::pthread_create(&helper.thread, &attributes, start, &helper) == 0;
    ::pthread_attr_destroy(&attributes);
    if (!can_grow_) helpers_.pop_back();
    return can_grow_;
  }

  void help(Helper& helper) {
    const auto is_called = [&] {
      std::unique_lock lock(mutex_);
      helper.called.wait(lock, [&] { return closing_ || helper.shift_end != nullptr; });
      return !closing_;
    };
    try {
      while (is_called()) enter([&] { helper.shift.wait(); });
    } catch (const std::bad_alloc&) {
      // TBB had no memory for this thread. The others do without it.
    }
  }

  Limits limits_;
  tbb::task_arena arena_;
  std::atomic<unsigned> present_ = 1;
  std::atomic<unsigned> busy_ = 0;

  std::mutex mutex_;
  std::list<Width> loops_;
  std::deque<Helper> helpers_;  // the first of them are present
  bool can_grow_ = true;
  bool closing_ = false;
};

class Loop {
 public:
  explicit Loop(Width width) : width_(width), place_(team_.begin_loop(width)) { begun_.give(); }
  Loop(const Loop&) = delete;
  Loop& operator=(const Loop&) = delete;
  ~Loop() {
    ended_.take();
    team_.end_loop(place_);
  }

  size_t threads() const { return team_.limits().threads_for(width_); }
  size_t most_threads() const { return team_.limits().most_threads_for(width_); }

  // Calls one of TBB's algorithms with a context for it.
  static void run(const auto& algorithm) {
    // In a shared context, a failure elsewhere would end this loop early, with no word to its caller.
    tbb::task_group_context context(tbb::task_group_context::isolated);
    if (!in_task) return algorithm(context);
    // A thread that waits takes other tasks, and this one may hold a lock or a reservation that they need.
    tbb::this_task_arena::isolate([&] { algorithm(context); });
  }

  // Each task of the loop runs within one of these.
  class Turn {
   public:
    // Turns with the same `order` follow each other.
    explicit Turn(Loop& loop, Handover* order = nullptr) : loop_(loop), order_(order) {
      loop_.begun_.take();
      if (order_ != nullptr) order_->take();
      loop_.team_.begin_task(loop_.width_);
      in_task = true;
    }
    Turn(const Turn&) = delete;
    Turn& operator=(const Turn&) = delete;
    ~Turn() {
      in_task = nested_;
      loop_.team_.end_task();
      if (order_ != nullptr) order_->give();
      loop_.ended_.give();
    }

   private:
    Loop& loop_;
    Handover* order_;
    bool nested_ = in_task;
  };

 private:
  Team& team_ = *current_team;
  Width width_;
  std::list<Width>::iterator place_;
  Handover begun_;
  Handover ended_;
};

constexpr auto kInOrder = tbb::filter_mode::serial_in_order;
constexpr auto kParallel = tbb::filter_mode::parallel;

}  // namespace

void with_threads(Threads threads, const Task& body) { Team(threads).enter(body); }

unsigned threads_at_hand() { return current_team != nullptr ? 1 + current_team->idle_besides_caller() : 1; }

void drain(const std::function<Task()>& next, Width width) {
  if (current_team == nullptr) {
    while (const Task task = next()) task();
    return;
  }
  Loop loop(width);
  Handover order;
  const auto take = [&](tbb::flow_control& flow) {
    const Loop::Turn turn(loop, &order);
    Task task = next();
    if (!task) flow.stop();
    return task;
  };
  const auto run = [&](Task task) {
    const Loop::Turn turn(loop);
    std::exchange(task, nullptr)();
  };
  Loop::run([&](tbb::task_group_context& context) {
    tbb::parallel_pipeline(
        loop.most_threads(),
        tbb::make_filter<void, Task>(kInOrder, take) & tbb::make_filter<Task, void>(kParallel, run), context);
  });
}

void in_order(size_t count, const std::function<Task(size_t)>& work, Width width) {
  if (current_team == nullptr || count == 1) {
    for (size_t index = 0; index < count; ++index) work(index)();
    return;
  }
  // The pipeline would leak the tasks that are waiting when it fails, so it carries only their indexes.
  const size_t usual = current_team->limits().threads_for({});
  std::vector<Task> rests(current_team->limits().most_threads_for(width) + usual);
  Loop loop(width);
  Handover order;
  size_t next = 0;
  size_t threads = 0;
  // A pipeline cannot gain tokens, so one that has become too narrow makes way for another.
  const auto take = [&](tbb::flow_control& flow) {
    if (next < count && loop.threads() <= threads) return next++;
    flow.stop();
    return next;
  };
  const auto begin = [&](size_t index) {
    const Loop::Turn turn(loop, &order);
    Task& rest = rests[index % rests.size()];
    try {
      rest = work(index);
    } catch (...) {
      rest = [failure = std::current_exception()] { std::rethrow_exception(failure); };
    }
    return index;
  };
  const auto finish = [&](size_t index) {
    const Loop::Turn turn(loop, &order);
    std::exchange(rests[index % rests.size()], nullptr)();
  };
  const auto stages = tbb::make_filter<void, size_t>(kInOrder, take) &
                      tbb::make_filter<size_t, size_t>(kParallel, begin) &
                      tbb::make_filter<size_t, void>(kInOrder, finish);
  while (next < count) {
    threads = loop.threads();
    Loop::run(
        [&](tbb::task_group_context& context) { tbb::parallel_pipeline(threads + usual, stages, context); });
  }
}

void for_each_index(size_t count, const std::function<void(size_t)>& body, Width width) {
  if (current_team == nullptr || count <= 1) {
    for (size_t index = 0; index < count; ++index) body(index);
    return;
  }
  Loop loop(width);
  // Calls may turn out to be slow only once the loop has begun.
  const size_t grain =
      std::clamp<size_t>(count / (kTasksPerThread * loop.most_threads()), 1, kMostIndexesPerTask);
  const auto run = [&](const tbb::blocked_range<size_t>& range) {
    const Loop::Turn turn(loop);
    for (size_t index = range.begin(); index < range.end(); ++index) body(index);
  };
  Loop::run([&](tbb::task_group_context& context) {
    tbb::parallel_for(tbb::blocked_range<size_t>(0, count, grain), run, tbb::simple_partitioner(), context);
  });
}

}  // namespace dsverify::parallel
