// What only a process has: terminals, signals and exec.
#include <fcntl.h>
#include <malloc.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <cstring>
#include <iostream>

#include "cli/arguments.hpp"
#include "cli/command.hpp"
#include "cli/guard.hpp"
#include "core/base/machine.hpp"
#include "dsverify/render.hpp"
#include "integrity/remote/serve.hpp"

namespace {

using dsverify::cli::Stream;

// A signal handler can reach nothing else.
dsverify::Monitor monitor;
volatile std::sig_atomic_t caught_signal = 0;

// Lets a command that writes remove its partial file before it dies. A second signal is not caught.
void unwind_on_signals() {
  struct sigaction action {};
  action.sa_flags = static_cast<int>(SA_RESETHAND | SA_RESTART);
  action.sa_handler = [](int signal) {
    caught_signal = signal;
    monitor.cancel = true;
  };
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction inherited {};
    sigaction(signal, nullptr, &inherited);
    if (inherited.sa_handler != SIG_IGN) sigaction(signal, &action, nullptr);
  }
  std::signal(SIGXFSZ, SIG_IGN);
}

// By default, glibc returns the small arrays of each task to the kernel, and keeps large images for itself.
void tune_malloc() {
  constexpr int kMebibyte = 1 << 20;
  mallopt(M_MMAP_THRESHOLD, 4 * kMebibyte);
  mallopt(M_TRIM_THRESHOLD, 8 * kMebibyte);
}

Stream describe(std::ostream& stream, int fd) {
  const bool terminal = isatty(fd) != 0;
  return {stream, terminal, terminal && dsverify::variable("NO_COLOR").empty(), [fd] {
            winsize size{};
            return size_t{ioctl(fd, TIOCGWINSZ, &size) == 0 ? size.ws_col : 0U};
          }};
}

// Fails as a shell does.
int become(dsverify::cli::Outcome& outcome) {
  std::vector<std::string>& job = outcome.job;
  for (const dsverify::io::Descriptor& lock : outcome.locks) fcntl(lock.get(), F_SETFD, 0);
  constexpr const char* kVariable = "DSVERIFY_DATASET_ID";
  unsetenv(kVariable);
  if (!outcome.dataset_ids.empty()) setenv(kVariable, outcome.dataset_ids.c_str(), 1);
  std::vector<char*> words;
  words.reserve(job.size() + 1);
  for (std::string& word : job) words.push_back(word.data());
  words.push_back(nullptr);
  execvp(words[0], words.data());
  const int error = errno;
  std::cerr << "dsverify: cannot run " << dsverify::printable(job[0]) << ": " << std::strerror(error) << "\n";
  return error == ENOENT ? 127 : 126;
}

}  // namespace

int main(int argc, char** argv) {
  const std::string_view command = argc > 1 ? argv[1] : "";
  const bool carries_on = command == "repair" || command == "sync" || command == "undo" || command == "clean";
  try {
    tune_malloc();
    std::ios::sync_with_stdio(false);
    if (command == "serve" && argc == 2) {
      dsverify::remote::serve(std::cin, std::cout);
      return 0;
    }
    if (command == "manifest" || command == "salvage" || carries_on) unwind_on_signals();
    dsverify::cli::Outcome outcome =
        dsverify::cli::execute({argv + 1, argv + argc}, describe(std::cout, STDOUT_FILENO),
                               describe(std::cerr, STDERR_FILENO), monitor);
    if (outcome.guarding) {
      dsverify::cli::guard_job(*outcome.guarding, [&] { return become(outcome); },
                               describe(std::cerr, STDERR_FILENO), {argv, argv + argc});
    }
    return outcome.job.empty() ? outcome.exit_code : become(outcome);
  } catch (const dsverify::Cancelled&) {
    std::cerr << "dsverify: interrupted; "
              << (carries_on ? "the same command carries on\n" : "nothing was written\n");
    std::raise(caught_signal);
  } catch (const std::exception& error) {
    std::cerr << "dsverify: could not finish: " << error.what() << "\n";
  }
  return dsverify::cli::kUnverifiedExit + (command == "run" ? dsverify::cli::kRunExitBase : 0);
}
