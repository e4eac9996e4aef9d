#include "cli/child_job.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <algorithm>

namespace dsverify::cli {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr std::array kRequestsToEnd = {SIGHUP, SIGINT, SIGQUIT, SIGTERM};
// A process that waits for a dead server may never go.
constexpr Clock::duration kLongestDeath = 10s;

// All but those that tell of this process's own faults and its own use of the terminal.
sigset_t signals_for_job() {
  sigset_t signals;
  ::sigfillset(&signals);
  for (const int own : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS, SIGTTIN, SIGTTOU})
    ::sigdelset(&signals, own);
  return signals;
}

bool is_ignored(int signal) {
  struct sigaction action {};
  return ::sigaction(signal, nullptr, &action) == 0 && action.sa_handler == SIG_IGN;
}

// A stopped process could not act on it.
void terminate(pid_t process) {
  ::kill(process, SIGTERM);
  ::kill(process, SIGCONT);
}

// The shell sees its job as stopped only once this process is.
void stop_until_continued() {
  sigset_t stop;
  ::sigemptyset(&stop);
  ::sigaddset(&stop, SIGTSTP);
  ::raise(SIGTSTP);
  ::pthread_sigmask(SIG_UNBLOCK, &stop, nullptr);
  ::pthread_sigmask(SIG_BLOCK, &stop, nullptr);
}

}  // namespace

ChildJob::ChildJob(const std::function<int()>& become, std::span<char*> own_words)
    : awaited_(signals_for_job()) {
  sigset_t inherited_mask;
  ::pthread_sigmask(SIG_BLOCK, &awaited_, &inherited_mask);
  // A report that nobody reads is no signal for the job.
  ::sigdelset(&awaited_, SIGPIPE);
  const auto inherited_handler = std::signal(SIGCHLD, SIG_DFL);
  // Orphans then stay below this process, where they can be found.
  ::prctl(PR_SET_CHILD_SUBREAPER, 1);
  witness_.emplace(own_words);

  // The pipe closes with nothing in it if the command starts.
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) throw std::system_error(errno, std::generic_category());
  const io::Descriptor from_child(ends[0]);
  const pid_t parent = ::getpid();
  process_ = ::fork();
  if (process_ == 0) {
    // SIGKILL cannot be passed on, so the kernel is asked to do that.
    ::prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (::getppid() != parent) ::raise(SIGKILL);
    std::signal(SIGCHLD, inherited_handler);
    ::pthread_sigmask(SIG_SETMASK, &inherited_mask, nullptr);
    const int exit_code = become();
    ::_exit(::write(ends[1], "!", 1) == 1 ? exit_code : EXIT_FAILURE);
  }
  if (process_ < 0) throw std::system_error(errno, std::generic_category());
  ::close(ends[1]);
  char failed = 0;
  has_started_ = TEMP_FAILURE_RETRY(::read(from_child.get(), &failed, 1)) == 0;
}

void ChildJob::attend(std::chrono::milliseconds longest) {
  const timespec wait{longest / 1s, std::chrono::nanoseconds(longest % 1s).count()};
  const int signal = ::sigtimedwait(&awaited_, nullptr, &wait);
  if (signal > 0 && signal != SIGCHLD) pass_on(signal);
  reap();
}

void ChildJob::pass_on(int signal) {
  const bool reached_group = witness_->also_got(signal);
  const bool reached_command = reached_group && ::getpgid(process_) == ::getpgrp();
  if (!status_ && !reached_command) ::kill(process_, signal);
  if (signal == SIGTSTP) stop_until_continued();
  if (std::ranges::count(kRequestsToEnd, signal) == 0 || is_ignored(signal)) return;
  request_to_end_ = signal;
  request_reached_group_ = reached_group;
}

// The checks wait for their own children, such as ssh-keygen, on their own threads.
void ChildJob::reap() {
  int status = 0;
  for (pid_t ended = 0; (ended = ::waitpid(-1, &status, WNOHANG | __WNOTHREAD)) > 0;) {
    if (ended == process_) status_ = status;
  }
}

std::vector<Descendant> ChildJob::members() const {
  std::vector<Descendant> all = living_descendants();
  std::erase_if(all, [&](const Descendant& member) { return member.process == witness_->process(); });
  // There may be no /proc.
  if (!status_ && all.empty()) all.push_back({process_});
  return all;
}

void ChildJob::await_members(std::chrono::duration<double> longest) {
  for (const Clock::time_point start = Clock::now(); !members().empty() && Clock::now() - start < longest;)
    attend(50ms);
  reap();
}

void ChildJob::end_all(std::chrono::duration<double> grace) {
  for (const Descendant& member : members()) terminate(member.process);
  await_members(grace);
  for (const Clock::time_point start = Clock::now();
       !members().empty() && Clock::now() - start < kLongestDeath;) {
    for (const Descendant& member : members()) ::kill(member.process, SIGKILL);
    await_members(50ms);
  }
}

void ChildJob::end_leftovers(std::chrono::duration<double> grace) {
  for (const Descendant& member : members()) {
    const bool got_request = request_reached_group_ && member.group == ::getpgrp();
    if (!got_request || !member.catches(request_to_end_.value_or(SIGTERM))) terminate(member.process);
  }
  await_members(grace);
}

}  // namespace dsverify::cli
