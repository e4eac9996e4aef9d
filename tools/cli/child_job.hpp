// A job that runs as a child of this process, and sees no difference: it has the same process group, terminal
// and streams, and gets the signals that this process is sent.
#pragma once

#include <chrono>
#include <csignal>
#include <functional>
#include <optional>

#include "cli/process_tree.hpp"
#include "cli/witness.hpp"

namespace dsverify::cli {

class ChildJob {
 public:
  // Before any thread is started, since those must inherit the blocked signals. `become` runs in the child,
  // and returns an exit code only if it cannot start the command.
  ChildJob(const std::function<int()>& become, std::span<char*> own_words);

  bool has_started() const { return has_started_; }
  // As wait() gives it, once the command has ended.
  std::optional<int> status() const { return status_; }
  // The latest signal, if there was any, that asks a program to end.
  std::optional<int> request_to_end() const { return request_to_end_; }

  // Waits at most so long for a signal, and passes it on or notes that the command has ended.
  void attend(std::chrono::milliseconds longest);
  // Sends SIGTERM to the command and all that it has started, and SIGKILL to those that outlast `grace`.
  void end_all(std::chrono::duration<double> grace);
  // Sends SIGTERM to what the command has left behind, and waits for that until `grace` is over. A process
  // that is handling a request to end already may be saving its work, and is only waited for.
  void end_leftovers(std::chrono::duration<double> grace);

 private:
  void pass_on(int signal);
  void reap();
  std::vector<Descendant> members() const;
  void await_members(std::chrono::duration<double> longest);

  sigset_t awaited_{};
  std::optional<Witness> witness_;
  pid_t process_ = 0;
  bool has_started_ = false;
  std::optional<int> status_;
  std::optional<int> request_to_end_;
  bool request_reached_group_ = false;
};

}  // namespace dsverify::cli
