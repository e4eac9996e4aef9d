#include "commands/watch.hpp"

#include <algorithm>

#include "core/base/machine.hpp"

namespace dsverify::commands {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

// Looking takes at most one part in so many of the time, however many files there are.
constexpr int kPausePerLook = 50;
constexpr Clock::duration kShortestPause = 250ms;
constexpr int kMostFullChecks = 3;

bool is_only(const Report& report, const auto& is_meant) {
  return report.verdict == Verdict::kUnverified &&
         std::ranges::all_of(report.findings, [&](const Finding& finding) {
           return finding.severity != Severity::kUnverified || is_meant(finding);
         });
}

bool is_change(const Finding& finding) { return finding.cause == Cause::kChanged; }

}  // namespace

Watch::Watch(std::span<const Watched> datasets) {
  for (const Watched& watched : datasets) states_.push_back({watched});
  for (const auto work : {&Watch::look_until_finished, &Watch::check_all, &Watch::recheck_until_finished})
    threads_.push_back(start(work));
}

Watch::~Watch() {
  {
    const std::lock_guard lock(mutex_);
    monitor_.cancel = true;
  }
  changed_.notify_all();
  for (std::thread& thread : threads_) thread.join();
}

// After a failure, such as a lack of memory, nothing more is known of the data.
std::thread Watch::start(void (Watch::*work)()) {
  return std::thread([this, work] {
    try {
      (this->*work)();
    } catch (const Cancelled&) {
      // The watch is being destroyed, or another thread has failed.
    } catch (const std::exception& error) {
      const std::lock_guard lock(mutex_);
      news_.push_back({.failure = error.what()});
      monitor_.cancel = is_in_doubt_ = true;
      changed_.notify_all();
    }
  });
}

std::vector<Watch::News> Watch::take_news() {
  const std::lock_guard lock(mutex_);
  return std::exchange(news_, {});
}

void Watch::finish() {
  const std::lock_guard lock(mutex_);
  is_finishing_ = true;
  changed_.notify_all();
}

std::optional<Verdict> Watch::verdict() const {
  const std::lock_guard lock(mutex_);
  if (is_damaged_) return Verdict::kDamaged;
  if (!has_rechecks_ && !(is_finishing_ && monitor_.cancel)) return std::nullopt;
  const bool all_passed = !is_in_doubt_ && std::ranges::all_of(states_, &State::last_survey_passed) &&
                          std::ranges::all_of(states_, &State::last_recheck_passed);
  return all_passed ? Verdict::kOk : Verdict::kUnverified;
}

std::optional<std::string> Watch::a_changed_file() const {
  const std::lock_guard lock(mutex_);
  return changed_file_;
}

void Watch::look_until_finished() {
  for (bool is_last = false;;) {
    const Clock::time_point start = Clock::now();
    // More threads are called only while they would wait for a server.
    parallel::with_threads({.usual = 1, .most = threads_to_use(0).most}, [&] {
      for (State& state : states_) look_at(state);
    });
    const Clock::duration pause = std::max(kShortestPause, (Clock::now() - start) * kPausePerLook);
    std::unique_lock lock(mutex_);
    has_first_look_ = true;
    has_last_look_ = is_last;
    changed_.notify_all();
    if (is_last) return;
    // The last look comes after the full checks, so that the verdict holds when it is given.
    changed_.wait_for(lock, pause, [&] { return (is_finishing_ && has_full_checks_) || monitor_.cancel; });
    if (monitor_.cancel) return;
    is_last = is_finishing_ && has_full_checks_;
  }
}

void Watch::look_at(State& state) {
  const Watched& watched = state.watched;
  jobs::Snapshot now(watched.place(), monitor_);
  jobs::Snapshot::Difference difference =
      state.snapshot ? now.since(*state.snapshot) : now.lacking(watched.files());
  state.snapshot = std::move(now);
  if (!difference.any) return;
  survey(state, difference.lost);
  std::erase_if(difference.written, [&](Bytes path) { return !watched.cares_for(path); });
  if (difference.written.empty()) return;
  const std::lock_guard lock(mutex_);
  if (!difference.surely_written.empty()) changed_file_ = difference.surely_written;
  state.unchecked.insert(difference.written.begin(), difference.written.end());
  state.is_due = true;
  changed_.notify_all();
}

// Only the last survey has to pass, and a doubt is told when it begins.
void Watch::survey(State& state, const std::vector<std::string>& lost) {
  Report report = state.watched.survey(lost, monitor_);
  const bool passed = report.verdict == Verdict::kOk || is_only(report, is_change);
  std::unique_lock lock(mutex_);
  const bool was_told = !std::exchange(state.last_survey_passed, passed);
  lock.unlock();
  if (report.verdict == Verdict::kDamaged || (!passed && !was_told)) tell(std::move(report));
}

// It waits for the first look, so that whatever changes after it has read a file shows in a later one.
void Watch::check_all() {
  become_idle();
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return has_first_look_ || monitor_.cancel; });
  lock.unlock();
  for (State& state : states_) check_in_full(state);
  lock.lock();
  has_full_checks_ = true;
  changed_.notify_all();
}

// A file that changed under the check is left to a recheck. Only a change to the whole dataset costs another
// try.
void Watch::check_in_full(State& state) {
  const auto is_change_of_file = [](const Finding& finding) {
    return is_change(finding) && !finding.path.empty();
  };
  Report report = state.watched.check_in_full(monitor_);
  for (int tries = 1;
       tries < kMostFullChecks && is_only(report, is_change) && !is_only(report, is_change_of_file); ++tries)
    report = state.watched.check_in_full(monitor_);

  std::unique_lock lock(mutex_);
  if (is_only(report, is_change_of_file)) {
    for (const Finding& finding : report.findings) {
      if (is_change(finding)) state.unchecked.insert(finding.path);
    }
    state.is_due = true;
    changed_.notify_all();
    return;
  }
  if (report.verdict == Verdict::kUnverified) is_in_doubt_ = true;
  lock.unlock();
  tell(std::move(report));
}

void Watch::recheck_until_finished() {
  become_idle();
  for (bool is_last = false; !is_last;) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] {
      return has_last_look_ || monitor_.cancel || std::ranges::any_of(states_, &State::is_due);
    });
    if (monitor_.cancel) return;
    is_last = has_last_look_;
    for (State& state : states_) state.is_due = state.is_due || (is_last && !state.unchecked.empty());
    lock.unlock();
    for (State& state : states_) recheck(state);
  }
  const std::lock_guard lock(mutex_);
  has_rechecks_ = true;
}

// What cannot be verified is tried again with the next change, and in the end. It is told only the first
// time.
void Watch::recheck(State& state) {
  std::unique_lock lock(mutex_);
  if (!std::exchange(state.is_due, false)) return;
  std::set<std::string> paths = std::exchange(state.unchecked, {});
  const bool is_last = has_last_look_;
  lock.unlock();
  Report report = state.watched.recheck(paths, monitor_);
  const auto selects_nothing = [](const Finding& finding) {
    return finding.cause == Cause::kNothingSelected;
  };
  const bool passed = report.verdict == Verdict::kOk || is_only(report, selects_nothing);
  const bool is_news = report.verdict == Verdict::kDamaged || is_last || !is_only(report, is_change);
  lock.lock();
  const bool was_told = !std::exchange(state.last_recheck_passed, passed);
  if (passed) return;
  state.unchecked.merge(paths);
  lock.unlock();
  if (is_news && (!was_told || is_last || report.verdict == Verdict::kDamaged)) tell(std::move(report));
}

void Watch::tell(Report report) {
  const std::lock_guard lock(mutex_);
  if (std::exchange(is_damaged_, is_damaged_ || report.verdict == Verdict::kDamaged)) return;
  news_.push_back({.report = std::move(report)});
}

}  // namespace dsverify::commands
