#include "cli/witness.hpp"

#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <csignal>
#include <cstring>

namespace dsverify::cli {
namespace {

// The members of a group are signalled one after another.
constexpr timespec kLongestLag{.tv_sec = 0, .tv_nsec = 50'000'000};
constexpr int kLongestAnswerMs = 1000;

// It ends when the channel closes, as it does if the parent is killed.
[[noreturn]] void answer_questions(int channel) {
  for (int signal = 0; TEMP_FAILURE_RETRY(::read(channel, &signal, sizeof signal)) > 0;) {
    sigset_t asked;
    ::sigemptyset(&asked);
    ::sigaddset(&asked, signal);
    const int got = ::sigtimedwait(&asked, nullptr, &kLongestLag);
    ::send(channel, &got, sizeof got, MSG_NOSIGNAL);
  }
  ::_exit(0);
}

}  // namespace

Witness::Witness(std::span<char*> own_words) {
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) != 0)
    throw std::system_error(errno, std::generic_category());
  channel_ = io::Descriptor(ends[0]);
  const io::Descriptor theirs(ends[1]);
  process_ = ::fork();
  if (process_ < 0) throw std::system_error(errno, std::generic_category());
  if (process_ != 0) return;
  ::close(channel_.get());
  ::prctl(PR_SET_NAME, "signal-witness");
  for (char* word : own_words) std::memset(word, 0, std::strlen(word));
  answer_questions(theirs.get());
}

Witness::~Witness() {
  // If it has been killed and reaped, its number may be another process's by now.
  if (::waitpid(process_, nullptr, WNOHANG) != 0) return;
  ::kill(process_, SIGKILL);
  ::waitpid(process_, nullptr, 0);
}

bool Witness::also_got(int signal) const {
  pollfd answer{channel_.get(), POLLIN, 0};
  int got = 0;
  return ::send(channel_.get(), &signal, sizeof signal, MSG_NOSIGNAL) > 0 &&
         ::poll(&answer, 1, kLongestAnswerMs) > 0 && ::read(channel_.get(), &got, sizeof got) > 0 &&
         got == signal;
}

}  // namespace dsverify::cli
