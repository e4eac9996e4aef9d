#include "cli/guard.hpp"

#include <sys/resource.h>
#include <sys/wait.h>

#include <ostream>

#include "cli/arguments.hpp"
#include "cli/child_job.hpp"

namespace dsverify::cli {
namespace {

using namespace std::chrono_literals;
using commands::Watch;

// Between two looks at the watch's news.
constexpr std::chrono::milliseconds kWhileJobRuns = 100ms;
constexpr std::chrono::milliseconds kAfterJob = 5ms;
// A check that is nearly done may finish though dsverify has been asked to end.
constexpr std::chrono::seconds kLongestAfterRequest = 1s;
constexpr int kShellSignalBase = 128;

// A shell tells of a signal that has ended its last command by an exit code.
bool died_of_bus_error(int status) {
  return WIFSIGNALED(status) ? WTERMSIG(status) == SIGBUS : WEXITSTATUS(status) == kShellSignalBase + SIGBUS;
}

// So that the parent sees what it would have seen of the job itself. A core file of ours would replace the
// job's.
[[noreturn]] void end_as(int status) {
  if (!WIFSIGNALED(status)) std::_Exit(WEXITSTATUS(status));
  const int signal = WTERMSIG(status);
  const rlimit no_core{};
  ::setrlimit(RLIMIT_CORE, &no_core);
  std::signal(signal, SIG_DFL);
  sigset_t signals;
  ::sigemptyset(&signals);
  ::sigaddset(&signals, signal);
  ::pthread_sigmask(SIG_UNBLOCK, &signals, nullptr);
  ::raise(signal);
  // The first process of a container cannot signal itself to death.
  std::_Exit(kShellSignalBase + signal);
}

constexpr int status_for(int exit_code) { return W_EXITCODE(kRunExitBase + exit_code, 0); }

class Guard {
 public:
  Guard(Guarding& guarding, ChildJob& job, const Stream& err) : guarding_(guarding), job_(job), err_(err) {}

  // Returns a status as wait() gives it. A watch that is not finished is not destroyed, since a thread of its
  // may be stuck.
  int run() {
    Watch& watch = watch_.emplace(guarding_.datasets);
    while (!job_.status() && tell_news(watch) != Verdict::kDamaged) job_.attend(kWhileJobRuns);
    if (!job_.status()) return end_for_damage("the data is damaged, so the command is being ended");

    const int status = job_.status().value_or(0);
    const bool bus_error = died_of_bus_error(status);
    // A launcher that was killed may leave its workers behind. What a job leaves on purpose stays.
    if (WIFSIGNALED(status) || job_.request_to_end()) job_.end_leftovers(guarding_.grace);
    std::optional<Verdict> verdict = verdict_in_the_end(watch);
    const std::optional<std::string> changed = watch.a_changed_file();
    if (bus_error && verdict == Verdict::kOk) verdict = read_all_again();
    if (verdict == Verdict::kDamaged) {
      return end_for_damage(
          bus_error ? "the command died of SIGBUS (\"Bus error\"), and the damaged data is to blame"
                    : "the command has ended, and may have read damaged data");
    }
    if (bus_error) say(explain_bus_error(verdict, changed));
    if (verdict == Verdict::kOk) return status;
    say(verdict ? "the command has ended, but its data could not be verified"
                : "interrupted before the check was complete");
    return status == 0 ? status_for(kUnverifiedExit) : status;
  }

 private:
  // In one write, since the ranks of a job may share the stream.
  void say(const std::string& sentence) const { err_.stream << "dsverify: " + sentence + "\n" << std::flush; }

  std::optional<Verdict> tell_news(Watch& watch) const {
    const std::optional<Verdict> verdict = watch.verdict();
    for (const Watch::News& news : watch.take_news()) {
      if (!news.report) {
        say("the watch has ended: " + news.failure);
      } else if (guarding_.json) {
        err_.stream << to_json(*news.report) + '\n' << std::flush;
      } else if (!guarding_.quiet || news.report->verdict != Verdict::kOk) {
        err_.stream << to_text(*news.report, err_.colour) << std::flush;
      }
    }
    return verdict;
  }

  int end_for_damage(const std::string& sentence) {
    say(sentence);
    job_.end_all(guarding_.grace);
    return status_for(kDamagedExit);
  }

  // Null if dsverify is asked to end before there is one.
  std::optional<Verdict> verdict_in_the_end(Watch& watch) {
    watch.finish();
    const auto start = std::chrono::steady_clock::now();
    for (bool has_said_why = guarding_.quiet || guarding_.json;; job_.attend(kAfterJob)) {
      if (const std::optional<Verdict> verdict = tell_news(watch)) return verdict;
      if (std::chrono::steady_clock::now() - start < kLongestAfterRequest) continue;
      if (job_.request_to_end()) return std::nullopt;
      if (!std::exchange(has_said_why, true)) say("the command has ended, and the check is still running");
    }
  }

  // A bad sector raises SIGBUS too, and changes no file's times.
  std::optional<Verdict> read_all_again() {
    for (commands::Watched& watched : guarding_.datasets) watched.distrust_earlier_reads();
    return verdict_in_the_end(watch_.emplace(guarding_.datasets));
  }

  static std::string explain_bus_error(std::optional<Verdict> verdict,
                                       const std::optional<std::string>& changed) {
    const std::string death = "the command died of SIGBUS (\"Bus error\")";
    if (verdict != Verdict::kOk) return death + ", and it is not known whether the data is to blame";
    if (changed)
      return death + ". The data is sound now, but " + printable(*changed) +
             " was written to meanwhile, which may be to blame";
    return death + ", but the data is sound and not to blame. The usual other cause is a full /dev/shm";
  }

  Guarding& guarding_;
  ChildJob& job_;
  const Stream& err_;
  std::optional<Watch> watch_;
};

int await_failure_to_start(ChildJob& job) {
  while (!job.status()) job.attend(kWhileJobRuns);
  return job.status().value_or(0);
}

}  // namespace

void guard_job(Guarding& guarding, const std::function<int()>& become, const Stream& err,
               std::span<char*> own_words) {
  err.stream.flush();
  std::optional<ChildJob> job(std::in_place, become, own_words);
  Guard guard(guarding, *job, err);
  const int status = job->has_started() ? guard.run() : await_failure_to_start(*job);
  job.reset();
  end_as(status);
}

}  // namespace dsverify::cli
