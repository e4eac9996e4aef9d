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
#include <utility>
#include <vector>

#include "core/base/limits.hpp"

namespace dsverify::parallel {
namespace {

constexpr unsigned kMostIdleHelpers = 2;
// So many of a drain's tasks wait for a thread to take them.
constexpr unsigned kMostInvitations = 2;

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

// While it waits for `shift`, TBB has it run any task. That lasts as long as `shift_end` exists.
struct Helper {
  Team* team = nullptr;
  pthread_t thread{};
  std::condition_variable called;
  tbb::task_group shift;
  tbb::task_handle shift_end;
};

thread_local Helper* own_helper = nullptr;
thread_local Team* current_team = nullptr;
thread_local bool is_leaving = false;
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
    for (Helper& helper : helpers_) {
      helper.shift_end = {};
      helper.called.notify_one();
    }
    lock.unlock();
    for (const Helper& helper : helpers_) ::pthread_join(helper.thread, nullptr);
  }

  const Limits& limits() const { return limits_; }

  unsigned busy() const { return busy_; }

  // The calling thread is a member until `work` ends.
  void enter(const Task& work) {
    const Setting team(current_team, this);
    const Setting limits(Limits::current(), &limits_);
    const Setting outside_tasks(in_task, false);
    arena_.execute(work);
  }

  // Idle threads cost TBB time, since each spins whenever a task appears. So another is called only when all
  // that are there have work.
  void call_for_help(Width width) {
    const auto needs_help = [&] { return busy_ >= present_ && present_ < limits_.threads_for(width); };
    if (!needs_help()) return;
    const std::lock_guard lock(mutex_);
    if (needs_help() && (!resting_.empty() || start_helper())) call(*resting_.back());
  }

  void begin_task(Width width) {
    if (!in_task) ++busy_;
    // A pipeline can hand a thread its next task before it has left.
    if (std::exchange(is_leaving, false)) {
      const std::lock_guard lock(mutex_);
      if (own_helper->shift_end == nullptr) call(*own_helper);
    }
    call_for_help(width);
  }

  // A helper beyond the usual ones leaves if others are idle already, or its loop has no room for it.
  void end_task(Width width) {
    if (in_task) return;
    --busy_;
    // One stays for the tasks that others leave behind, in case the caller's stack is too small to take them.
    const unsigned usual = std::max(2U, limits_.threads_for({}));
    const auto is_spare = [&] {
      return present_ > usual &&
             (present_ > busy_ + kMostIdleHelpers || present_ > limits_.threads_for(width));
    };
    if (own_helper == nullptr || own_helper->team != this || !is_spare()) return;
    const std::lock_guard lock(mutex_);
    if (own_helper->shift_end == nullptr || !is_spare()) return;
    own_helper->shift_end = {};
    resting_.push_back(own_helper);
    --present_;
    is_leaving = true;
  }

 private:
  unsigned slots() const { return limits_.most_threads_for(kWaitsOnCalls); }

  void call(Helper& helper) {
    helper.shift_end = helper.shift.defer([] {});
    helper.called.notify_one();
    std::erase(resting_, &helper);
    ++present_;
  }

  // Work goes on without one that does not start.
  bool start_helper() {
    if (!can_grow_) return false;
    resting_.reserve(slots());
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
    if (can_grow_) {
      resting_.push_back(&helper);
    } else {
      helpers_.pop_back();
    }
    return can_grow_;
  }

  void help(Helper& helper) {
    const auto is_called = [&] {
      std::unique_lock lock(mutex_);
      helper.called.wait(lock, [&] { return closing_ || helper.shift_end != nullptr; });
      return !closing_;
    };
    own_helper = &helper;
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
  std::deque<Helper> helpers_;
  std::vector<Helper*> resting_;
  bool can_grow_ = true;
  bool closing_ = false;
};

class Loop {
 public:
  explicit Loop(Width width) : width_(width) { begun_.give(); }
  Loop(const Loop&) = delete;
  Loop& operator=(const Loop&) = delete;
  ~Loop() { ended_.take(); }

  size_t threads() const { return team_.limits().threads_for(width_); }
  size_t most_threads() const { return team_.limits().most_threads_for(width_); }
  bool is_crowded() const { return team_.busy() > threads(); }
  void call_for_help() { team_.call_for_help(width_); }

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
      loop_.team_.end_task(loop_.width_);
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
  Handover begun_;
  Handover ended_;
};

// The threads of drain(). Each asks for one task after another, where a pipeline would have it find each by
// stealing, which in a wide arena takes as long as a small file does.
class Drain {
 public:
  Drain(const std::function<Task()>& next, Loop& loop, tbb::task_group_context& context)
      : next_(next), loop_(loop), context_(context), group_(context) {}

  void run() {
    made_.give();
    while (!is_asking_) group_.run_and_wait([this] { work(false); });
  }

 private:
  // One that finds another asking goes back to TBB, which may have a loop inside next() for it.
  void work(bool is_guest) {
    made_.take();
    const Loop::Turn turn(loop_);
    if (is_guest) --invited_;
    const auto may_go_on = [&] {
      return !(is_guest && loop_.is_crowded()) && !context_.is_group_execution_cancelled();
    };
    while (may_go_on() && !is_asking_.exchange(true)) {
      order_.take();
      const Task task = next_();
      if (!task) break;
      order_.give();
      is_asking_ = false;
      invite();
      task();
    }
  }

  void invite() {
    if (invited_ < kMostInvitations && loop_.threads() > 1) {
      ++invited_;
      group_.run([this] { work(true); });
    }
    loop_.call_for_help();
  }

  const std::function<Task()>& next_;
  Loop& loop_;
  tbb::task_group_context& context_;
  Handover made_;
  Handover order_;
  std::atomic<bool> is_asking_ = false;  // it stays set once next() has ended or thrown
  std::atomic<size_t> invited_ = 0;
  tbb::task_group group_;
};

constexpr auto kInOrder = tbb::filter_mode::serial_in_order;
constexpr auto kParallel = tbb::filter_mode::parallel;

}  // namespace

void with_threads(Threads threads, const Task& body) { Team(threads).enter(body); }

unsigned threads_at_hand() {
  if (current_team == nullptr) return 1;
  const unsigned usual = current_team->limits().threads_for({});
  return usual - std::min(usual - 1, current_team->busy() - (in_task ? 1 : 0));
}

void drain(const std::function<Task()>& next, Width width) {
  if (current_team == nullptr) {
    while (const Task task = next()) task();
    return;
  }
  Loop loop(width);
  Loop::run([&](tbb::task_group_context& context) { Drain(next, loop, context).run(); });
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
  const size_t grain = items_per_task(count, loop.most_threads());
  const auto run = [&](const tbb::blocked_range<size_t>& range) {
    const Loop::Turn turn(loop);
    for (size_t index = range.begin(); index < range.end(); ++index) body(index);
  };
  Loop::run([&](tbb::task_group_context& context) {
    tbb::parallel_for(tbb::blocked_range<size_t>(0, count, grain), run, tbb::simple_partitioner(), context);
  });
}

}  // namespace dsverify::parallel
