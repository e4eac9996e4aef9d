#include "support/writers.hpp"

#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <nlohmann/json.hpp>

#include "support/samples.hpp"

namespace dsverify::test {
namespace {

fs::path python_of_writers() { return source_file("build-writers/bin/python"); }

class WriterProcess {
 public:
  WriterProcess() {
    std::array<int, 2> ends{};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
      throw std::runtime_error("no socket pair");
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    for (const int stream : {STDIN_FILENO, STDOUT_FILENO})
      posix_spawn_file_actions_adddup2(&actions, ends[1], stream);
    std::string python = python_of_writers();
    std::string script = source_file("tests/python/writers.py");
    const std::array<char*, 3> words = {python.data(), script.data(), nullptr};
    const int error = posix_spawn(&process_, words[0], &actions, nullptr, words.data(), environ);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    socket_ = ends[0];
    if (error != 0) throw std::runtime_error("Python did not start");
  }
  WriterProcess(const WriterProcess&) = delete;
  WriterProcess& operator=(const WriterProcess&) = delete;
  ~WriterProcess() {
    close(socket_);
    waitpid(process_, nullptr, 0);
  }

  // Null if the process has ended.
  std::optional<std::string> ask(const nlohmann::json& request) const {
    const std::string line = request.dump() + "\n";
    send(socket_, line.data(), line.size(), MSG_NOSIGNAL);
    std::string answer;
    for (char next = 0; recv(socket_, &next, 1, 0) == 1; answer += next) {
      if (next == '\n') return answer;
    }
    return std::nullopt;
  }

 private:
  pid_t process_ = 0;
  int socket_ = -1;
};

std::optional<std::string> ask_writers(const nlohmann::json& request) {
  static std::optional<WriterProcess> process;
  if (!process) process.emplace();
  std::optional<std::string> answer = process->ask(request);
  if (!answer) process.reset();
  return answer;
}

}  // namespace

bool has_writers() { return fs::exists(source_file("build-writers/installed")); }

void write_as(const std::string& format, const fs::path& file, const Records& records,
              const std::string& options) {
  const TempDir folder;
  write_files(folder.path(), records);
  fs::create_directories(file.parent_path());
  if (!ask_writers({{"function", "write_" + format},
                    {"path", file},
                    {"records", folder.path()},
                    {"options", nlohmann::json::parse("{" + options + "}")}}))
    throw std::runtime_error("the writer of " + format + " has failed");
}

std::optional<std::string> read_as(const std::string& format, const fs::path& file) {
  const std::optional<std::string> digest = ask_writers({{"function", "read_" + format}, {"path", file}});
  return digest == "refused" ? std::nullopt : digest;
}

}  // namespace dsverify::test
