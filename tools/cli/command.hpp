// The command as a function of its arguments and streams.
#pragma once

#include <functional>
#include <iosfwd>
#include <string>
#include <vector>

#include "commands/watch.hpp"
#include "core/io/descriptor.hpp"
#include "dsverify/finding.hpp"
#include "dsverify/monitor.hpp"

namespace dsverify::cli {

struct Stream {
  std::ostream& stream;
  bool terminal = false;
  bool colour = false;
  // A terminal's width, which may change. Zero if it is not known.
  std::function<size_t()> columns = [] { return size_t{0}; };
};

// What `run --watch` still has to do once the surveys have passed.
struct Guarding {
  std::vector<commands::Watched> datasets{};
  std::chrono::duration<double> grace{};
  bool json = false;
  bool quiet = false;
};

struct Outcome {
  int exit_code = 0;
  std::vector<std::string> job{};       // to be exec'd, if `run` passed
  std::string dataset_ids{};            // for its environment
  std::vector<io::Descriptor> locks{};  // for it to hold, so that its datasets stay in use
  std::optional<Guarding> guarding{};   // if it is to run as a child
};

// Those of a command's options that no flag can set.
struct Observers {
  std::function<void(const BadItem&)> on_bad_item{};
  std::function<void(std::string_view path)> on_file{};
};

// `words` lacks the program's name. Throws Cancelled.
Outcome execute(const std::vector<std::string>& words, const Stream& out, const Stream& err, Monitor& monitor,
                const Observers& observers = {});

struct Captured {
  int exit_code = 0;
  std::string out;
  std::string err;
};

// The same, with what it prints as strings. It starts no job.
Captured execute_captured(const std::vector<std::string>& words, Monitor& monitor,
                          const Observers& observers = {});

}  // namespace dsverify::cli
