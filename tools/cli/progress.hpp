#pragma once

#include <condition_variable>
#include <iosfwd>
#include <mutex>
#include <string>
#include <thread>

#include "cli/command.hpp"
#include "dsverify/monitor.hpp"

namespace dsverify::cli {

// The bar, the rate and the time left: as much of them as fits in `columns`, unless that is zero.
std::string progress_line(uint64_t done, uint64_t planned, double seconds, size_t columns = 0);

// Draws from a thread of its own, for as long as it exists. A terminal's line is redrawn in place
// and erased at the end; a log gets a line every ten seconds, and a last one.
class ProgressBar {
 public:
  ProgressBar(const Monitor& monitor, const Stream& out);
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar();

  // Writes to `stream`, which may be the same terminal, without running into the bar.
  void interject(std::ostream& stream, const std::string& text);

 private:
  void draw();
  void erase();

  const Monitor& monitor_;
  std::ostream& stream_;
  bool terminal_;
  std::function<size_t()> columns_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  std::mutex mutex_;
  std::condition_variable wake_;
  bool finished_ = false;
  bool drawn_ = false;
  std::thread thread_;
};

}  // namespace dsverify::cli
