#include "commands/watch.hpp"

#include <algorithm>

#include "commands/frame.hpp"
#include "commands/validation.hpp"
#include "core/base/machine.hpp"
#include "core/io/path.hpp"
#include "formats/media/sample/impostor.hpp"
#include "integrity/remote/address.hpp"

namespace dsverify::commands {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

// Looking takes at most one part in so many of the time, however many files there are.
constexpr int kPausePerLook = 50;
constexpr Clock::duration kShortestPause = 250ms;
// Each file of a dataset is held against each glob, so after more changes it is cheaper to check them all.
constexpr size_t kMostGlobs = 100;
constexpr int kMostFullChecks = 3;

// Sizes and headers only. The full check tells whether a database that was written anew has the same records.
CheckOptions survey_of(CheckOptions options) {
  options.quick = true;
  options.decode = options.no_leaks = options.records = options.cached = false;
  options.classes = options.seed = std::nullopt;
  options.shape.reset();
  options.sample.reset();
  options.description.clear();
  if (options.no_manifest) options.expect_id.clear();
  if (options.strict) options.ignore.emplace_back(code(Cause::kMetaDiffers));
  return options;
}

// What has changed is read in full, whatever part the first check was asked to read.
CheckOptions recheck_of(CheckOptions options, const std::set<std::string>& paths) {
  options.quick = false;
  options.sample.reset();
  options.seed.reset();
  const bool needs_every_file = options.no_leaks || (options.no_manifest && !options.expect_id.empty());
  if (needs_every_file || paths.size() > kMostGlobs) return options;
  options.only.clear();
  for (const std::string& path : paths) options.only.push_back(io::glob_of(path));
  // Some of the paths may be excluded, or gone again.
  if (options.strict) options.ignore.emplace_back(code(Cause::kGlobUnmatched));
  return options;
}

bool is_only(const Report& report, const auto& is_meant) {
  return report.verdict == Verdict::kUnverified &&
         std::ranges::all_of(report.findings, [&](const Finding& finding) {
           return finding.severity != Severity::kUnverified || is_meant(finding);
         });
}

bool is_change(const Finding& finding) { return finding.cause == Cause::kChanged; }

bool is_governed(Bytes path, const std::map<std::string, std::string>& versions) {
  return std::ranges::any_of(versions, [&](const auto& version) {
    return version.first == path || io::relative_to(version.first, path).has_value();
  });
}

// A survey cannot miss a file that no manifest lists, as when the manifest has gone with it. If there never
// was one, only samples count, since other files may be the job's to remove.
std::optional<Report> report_of_unlisted_loss(const Watched& watched, const jobs::Snapshot& first,
                                              std::vector<std::string> lost, const Report& survey) {
  const Dataset& place = first.place();
  std::erase_if(lost, [&](const std::string& path) {
    const bool was_data = is_governed(path, watched.versions) || sample::has_image_extension(path) ||
                          container::promised_format(path) != nullptr;
    // A server that fails for a moment has not lost them.
    return !was_data || is_governed(path, survey.versions) || io::Stamp::of(place.on_disk(path)) ||
           errno != ENOENT;
  });
  if (lost.empty()) return std::nullopt;
  const auto report_each = [&](Run& run, Draft& draft) {
    for (const std::string& path : lost) run.findings.add({Cause::kFileMissing, path});
    draft.abandon();
  };
  Report report =
      run_command(watched.dataset, {.ignore = watched.options.ignore}, report_each,
                  [&](const std::string& /*path*/, io::Context& /*context*/) { return place.unlisted(); });
  return report.verdict == Verdict::kDamaged ? std::optional(std::move(report)) : std::nullopt;
}

}  // namespace

CheckOptions survey_before_watch(const std::string& dataset, const CheckOptions& options) {
  validate_common(options);
  validate(options);
  if (remote::Address::parse(dataset)) throw UsageError("--watch takes a dataset on this machine");
  if (options.gpu)
    throw UsageError("--gpu and --watch exclude each other, since the job needs the GPU's memory");
  return survey_of(options);
}

Watch::Watch(std::vector<Watched> datasets) {
  for (Watched& watched : datasets) states_.push_back({std::move(watched)});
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
      news_.push_back({.verdict = Verdict::kUnverified, .failure = error.what()});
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
    // The last look comes after the full checks, so that the verdict holds for the moment at which it is
    // given.
    changed_.wait_for(lock, pause, [&] { return (is_finishing_ && has_full_checks_) || monitor_.cancel; });
    if (monitor_.cancel) return;
    is_last = is_finishing_ && has_full_checks_;
  }
}

void Watch::look_at(State& state) {
  const CheckOptions& options = state.watched.options;
  const auto earlier =
      std::exchange(state.latest, std::make_shared<jobs::Snapshot>(state.watched.dataset, monitor_));
  if (!earlier) {
    state.first = state.latest;
    return;
  }
  jobs::Snapshot::Difference difference = state.latest->since(*earlier);
  if (!difference.any) return;
  const auto is_left_out = [&](Bytes path) {
    return !options.only.empty() && !io::matches_any(options.only, path);
  };
  const auto is_new = [&](Bytes path) { return !state.first->has(path); };
  std::erase_if(difference.lost, [&](Bytes path) { return is_left_out(path) || is_new(path); });
  std::erase_if(difference.written,
                [&](Bytes path) { return is_left_out(path) || (options.no_manifest && is_new(path)); });

  survey(state, difference.lost);
  if (difference.written.empty()) return;
  const std::lock_guard lock(mutex_);
  if (!difference.surely_written.empty()) changed_file_ = difference.surely_written;
  state.unchecked.insert(difference.written.begin(), difference.written.end());
  state.is_due = true;
  changed_.notify_all();
}

// Only the last survey has to pass, and a doubt is told when it begins.
void Watch::survey(State& state, const std::vector<std::string>& lost) {
  CheckOptions options = survey_of(state.watched.options);
  options.threads = 1;
  Report report = checked(state, options);
  if (std::optional<Report> loss = report_of_unlisted_loss(state.watched, *state.first, lost, report))
    return tell(std::move(*loss));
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
  Report report = checked(state, state.watched.options);
  for (int tries = 1;
       tries < kMostFullChecks && is_only(report, is_change) && !is_only(report, is_change_of_file); ++tries)
    report = checked(state, state.watched.options);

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
  Report report = checked(state, recheck_of(state.watched.options, paths));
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

// Data that changes together with its manifest passes a check, so the manifests are held to those of the
// start.
Report Watch::checked(const State& state, CheckOptions options) {
  const Watched& watched = state.watched;
  options.monitor = &monitor_;
  // With no manifest, the dataset is what was there at the start. A newer file is the job's, and may be half
  // written.
  if (options.no_manifest) options.passes_over = [&](Bytes path) { return !state.first->has(path); };
  Report report = check(watched.dataset, options);
  for (const auto& version : report.versions) {
    const auto at_start = watched.versions.find(version.first);
    if (at_start == watched.versions.end() || at_start->second == version.second) continue;
    Report other = run_command(watched.dataset, options, [&](Run& run, Draft& draft) {
      run.findings.add({Cause::kOtherVersion, version.first});
      draft.abandon();
    });
    if (other.verdict != Verdict::kOk) return other;
  }
  return report;
}

void Watch::tell(Report report) {
  const std::lock_guard lock(mutex_);
  if (std::exchange(is_damaged_, is_damaged_ || report.verdict == Verdict::kDamaged)) return;
  news_.push_back({report.verdict, std::move(report)});
}

}  // namespace dsverify::commands
