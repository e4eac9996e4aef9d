#include "core/io/process.hpp"

#include <poll.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <csignal>

#include "core/base/text.hpp"

namespace dsverify::io {

Process::Process(const std::vector<std::string>& words, Input input)
    : errors_(::memfd_create("stderr", MFD_CLOEXEC)) {
  // Unlike a pipe, a socket can be written to without the risk of SIGPIPE.
  std::array<int, 2> ends{};
  if (!errors_ || ::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    throw Error(Error::Access::kRead, words[0]);
  channel_ = Descriptor(ends[0]);
  const Descriptor theirs(ends[1]);

  posix_spawn_file_actions_t actions;
  ::posix_spawn_file_actions_init(&actions);
  if (input == Input::kSent) ::posix_spawn_file_actions_adddup2(&actions, theirs.get(), STDIN_FILENO);
  ::posix_spawn_file_actions_adddup2(&actions, theirs.get(), STDOUT_FILENO);
  ::posix_spawn_file_actions_adddup2(&actions, errors_.get(), STDERR_FILENO);
  std::vector<char*> arguments;
  arguments.reserve(words.size() + 1);
  for (const std::string& word : words) arguments.push_back(const_cast<char*>(word.c_str()));
  arguments.push_back(nullptr);
  // The calling thread may block signals, and the program has to take SIGTERM.
  posix_spawnattr_t attributes;
  ::posix_spawnattr_init(&attributes);
  sigset_t none;
  ::sigemptyset(&none);
  ::posix_spawnattr_setsigmask(&attributes, &none);
  ::posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
  const int error = ::posix_spawnp(&pid_, arguments[0], &actions, &attributes, arguments.data(), environ);
  ::posix_spawnattr_destroy(&attributes);
  ::posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw Error(Error::Access::kRead, words[0], error);
}

Process::~Process() {
  if (pid_ == 0) return;
  ::kill(pid_, SIGTERM);
  ::waitpid(pid_, nullptr, 0);
}

bool Process::send(Bytes bytes) const {
  while (!bytes.empty()) {
    const ssize_t sent = TEMP_FAILURE_RETRY(::send(channel_.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL));
    if (sent < 0) return false;
    bytes.remove_prefix(static_cast<size_t>(sent));
  }
  return true;
}

size_t Process::receive(std::span<char> out) const {
  return static_cast<size_t>(
      std::max<ssize_t>(0, TEMP_FAILURE_RETRY(::recv(channel_.get(), out.data(), out.size(), 0))));
}

bool Process::has_output(std::chrono::milliseconds wait) const {
  pollfd channel{channel_.get(), POLLIN, 0};
  return ::poll(&channel, 1, static_cast<int>(wait.count())) > 0;
}

void Process::interrupt() const {
  ::kill(pid_, SIGTERM);
  ::shutdown(channel_.get(), SHUT_RDWR);
}

Process::Ending Process::finish() {
  ::shutdown(channel_.get(), SHUT_WR);
  Ending ending;
  std::string buffer(4 * kKiB, '\0');
  while (const size_t got = receive(buffer)) ending.output.append(buffer, 0, got);

  // A status that is lost, as where SIGCHLD is ignored, must not pass for success.
  int status = W_EXITCODE(UINT8_MAX, 0);
  TEMP_FAILURE_RETRY(::waitpid(std::exchange(pid_, 0), &status, 0));
  constexpr int kSignalBase = 128;
  ending.status = WIFEXITED(status) ? WEXITSTATUS(status) : kSignalBase + WTERMSIG(status);
  const size_t size = errors_.read_at(0, buffer, buffer.size()).size;
  for (const Line& line : lines_of({buffer.data(), size}))
    ending.complaint.append(ending.complaint.empty() ? "" : " ").append(line.text);
  return ending;
}

}  // namespace dsverify::io
