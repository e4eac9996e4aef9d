#pragma once

#include <condition_variable>
#include <iosfwd>
#include <mutex>
#include <string>
#include <thread>

#include "dsverify/monitor.hpp"

namespace dsverify::cli {

// The bar, the rate and the time left.
std::string progress_line(uint64_t done, uint64_t planned, double seconds);

// Draws from a thread of its own, for as long as it exists. A terminal's line is redrawn in place
// and erased at the end; a log gets a line every ten seconds, and a last one.
class ProgressBar {
 public:
  ProgressBar(const Monitor& monitor, std::ostream& stream, bool terminal);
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
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  std::mutex mutex_;
  std::condition_variable wake_;
  bool finished_ = false;
  bool drawn_ = false;
  std::thread thread_;
};

}  // namespace dsverify::cli
