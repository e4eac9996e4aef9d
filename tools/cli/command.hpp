// The command as a function of its arguments and streams.
#pragma once

#include <functional>
#include <iosfwd>
#include <string>
#include <vector>

#include "core/io/descriptor.hpp"
#include "dsverify/monitor.hpp"

namespace dsverify::cli {

struct Stream {
  std::ostream& stream;
  bool terminal = false;
  bool colour = false;
  // A terminal's width, which may change. Zero if it is not known.
  std::function<size_t()> columns = [] { return size_t{0}; };
};

struct Outcome {
  int exit_code = 0;
  std::vector<std::string> job{};       // to be exec'd, if `run` passed
  std::string dataset_ids{};            // for its environment
  std::vector<io::Descriptor> locks{};  // for it to hold, so that its datasets stay in use
};

// `words` lacks the program's name. Throws Cancelled.
Outcome execute(const std::vector<std::string>& words, const Stream& out, const Stream& err,
                Monitor& monitor);

}  // namespace dsverify::cli
