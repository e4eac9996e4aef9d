#include "cli/progress.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ostream>

#include "core/report/phrases.hpp"

namespace dsverify::cli {

std::string progress_line(uint64_t done, uint64_t planned, double seconds, size_t columns) {
  constexpr size_t kWidth = 20;
  planned = std::max({planned, done, uint64_t{1}});
  const double share = static_cast<double>(done) / static_cast<double>(planned);
  const double rate = static_cast<double>(done) / std::max(seconds, 1e-6);
  const std::string left = done == 0 ? "?" : report::duration(static_cast<double>(planned - done) / rate);
  const std::string bar =
      fmt::format("[{:<{}}] ", std::string(static_cast<size_t>(share * kWidth), '#'), kWidth);
  const std::string figures =
      fmt::format("{:3.0f}%  {} of {}  {}/s  {} left", 100 * share, report::size(done), report::size(planned),
                  report::size(static_cast<uint64_t>(rate)), left);
  // Some terminals wrap as soon as the last column is written.
  if (columns == 0 || bar.size() + figures.size() < columns) return bar + figures;
  return figures.size() < columns
             ? figures
             : fmt::format("{:3.0f}%  {} left", 100 * share, left).substr(0, columns - 1);
}

ProgressBar::ProgressBar(const Monitor& monitor, const Stream& out)
    : monitor_(monitor), stream_(out.stream), terminal_(out.terminal), columns_(out.columns), thread_([this] {
        const std::chrono::milliseconds interval(terminal_ ? 200 : 10'000);
        std::unique_lock lock(mutex_);
        while (!wake_.wait_for(lock, interval, [this] { return finished_; })) draw();
      }) {}

ProgressBar::~ProgressBar() {
  {
    const std::lock_guard lock(mutex_);
    finished_ = true;
  }
  wake_.notify_one();
  thread_.join();
  if (terminal_) {
    erase();
  } else {
    draw();
  }
}

void ProgressBar::interject(std::ostream& stream, const std::string& text) {
  const std::lock_guard lock(mutex_);
  erase();
  stream << text << std::flush;
}

void ProgressBar::draw() {
  const double seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
  const uint64_t wait = monitor_.seconds_to_wait;
  const std::string line = wait != 0 ? fmt::format("rate limit: waiting {} s", wait)
                                     : progress_line(monitor_.bytes_read, monitor_.bytes_planned, seconds,
                                                     terminal_ ? columns_() : 0);
  stream_ << (terminal_ ? "\r" + line + "\x1b[K" : line + "\n") << std::flush;
  drawn_ = terminal_;
}

void ProgressBar::erase() {
  if (drawn_) stream_ << "\r\x1b[K" << std::flush;
  drawn_ = false;
}

}  // namespace dsverify::cli
