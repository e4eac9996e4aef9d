// A proxy on loopback that holds back all that a client sends for 20 ms, as a long round trip would.
// usage: delay PORT SERVER_PORT
#include <arpa/inet.h>
#include <fcntl.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <csignal>
#include <deque>
#include <string>
#include <thread>

namespace {

using Clock = std::chrono::steady_clock;

constexpr std::chrono::milliseconds kDelay(20);
constexpr int kPipeSize = 1 << 20;

// It is bound to the port, or connected to it.
int socket_at(const char* port, decltype(&connect) attach) {
  const int fd = socket(AF_INET, SOCK_STREAM, 0);
  const int yes = 1;
  setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &yes, sizeof yes);
  const sockaddr_in address{
      AF_INET, htons(static_cast<uint16_t>(std::stoi(port))), {htonl(INADDR_LOOPBACK)}, {}};
  if (attach(fd, reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) _exit(1);
  return fd;
}

void pass_replies(int server, int client) {
  std::array<int, 2> ends{};
  if (pipe(ends.data()) != 0) _exit(1);
  fcntl(ends[1], F_SETPIPE_SZ, kPipeSize);
  for (ssize_t held = 0, sent = 0; sent >= 0; held -= sent) {
    if (held == 0) held = splice(server, nullptr, ends[1], nullptr, kPipeSize, 0);
    sent = held > 0 ? splice(ends[0], nullptr, client, nullptr, static_cast<size_t>(held), 0) : -1;
  }
  shutdown(client, SHUT_RDWR);
  for (const int end : ends) close(end);
}

void pass_requests(int client, int server) {
  std::deque<std::pair<Clock::time_point, std::string>> held;
  std::array<char, 65536> buffer{};
  while (true) {
    for (; !held.empty() && held.front().first <= Clock::now(); held.pop_front()) {
      if (write(server, held.front().second.data(), held.front().second.size()) < 0) return;
    }
    const auto wait = held.empty()
                          ? kDelay
                          : std::chrono::ceil<std::chrono::milliseconds>(held.front().first - Clock::now());
    pollfd readable{client, POLLIN, 0};
    if (poll(&readable, 1, std::max(0, static_cast<int>(wait.count()))) == 0) continue;
    const ssize_t got = read(client, buffer.data(), buffer.size());
    if (got <= 0) return;
    held.emplace_back(Clock::now() + kDelay, std::string(buffer.data(), static_cast<size_t>(got)));
  }
}

void serve(int client, const char* server_port) {
  const int server = socket_at(server_port, connect);
  std::thread replies(pass_replies, server, client);
  pass_requests(client, server);
  shutdown(server, SHUT_RDWR);
  replies.join();
  close(server);
  close(client);
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  std::signal(SIGPIPE, SIG_IGN);
  const int listener = socket_at(argv[1], bind);
  listen(listener, SOMAXCONN);
  for (int client = 0; (client = accept(listener, nullptr, nullptr)) >= 0;)
    std::thread(serve, client, argv[2]).detach();
}
