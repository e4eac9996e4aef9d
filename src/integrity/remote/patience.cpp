#include "integrity/remote/patience.hpp"

#include <fmt/format.h>

#include <random>
#include <thread>

#include "core/base/machine.hpp"
#include "core/base/text.hpp"

namespace dsverify::remote {
namespace {

using namespace std::chrono_literals;

constexpr unsigned kTriesWithoutAnAnswer = 5;
constexpr unsigned kMostDoublings = 6;
// This is longer than a login or two silences take, so that those are reported as what they are.
constexpr unsigned kTimeoutsWithoutHeadway = 4;

std::chrono::seconds configured_timeout() {
  const std::string given = variable("DSVERIFY_TIMEOUT");
  if (given.empty()) return 20s;
  const uint16_t seconds = parse_number<uint16_t>(given).value_or(0);
  if (seconds == 0)
    throw io::Unreachable("DSVERIFY_TIMEOUT", "it takes a number of seconds, from 1 to 65,535");
  return std::chrono::seconds(seconds);
}

}  // namespace

Patience::Patience(std::string server, Monitor& monitor)
    : server_(std::move(server)), monitor_(monitor), timeout_(configured_timeout()) {}

bool Patience::is_trickling() {
  return headway_.time_without(Headway::Clock::now()) > kTimeoutsWithoutHeadway * timeout_;
}

void Patience::stop_if_ended() {
  if (monitor_.cancel) throw Cancelled();
  if (gave_up_ && failure_) throw io::Unreachable(*failure_);
  if (is_trickling())
    give_up(server_, fmt::format("the server has sent less than {} KiB in {} s", Headway::kLeastBytes / kKiB,
                                 kTimeoutsWithoutHeadway * timeout_.count()));
}

void Patience::give_up(const std::string& place, const std::string& reason) {
  const std::lock_guard lock(mutex_);
  if (!failure_) failure_.emplace(place, reason);
  gave_up_ = true;
  throw io::Unreachable(*failure_);
}

void Patience::back_off(Tries& tries, const std::string& place, const std::string& reason) {
  stop_if_ended();
  const auto now = std::chrono::steady_clock::now();
  const bool has_tried_long = tries.count > 0 && now - tries.since > timeout_;
  if (++tries.count >= kTriesWithoutAnAnswer && !answered_) give_up(place, reason);
  if (has_tried_long) give_up(place, reason);
  // At random, so that requests that failed together do not come back together.
  const auto pause = std::chrono::milliseconds(40 + std::random_device()() % 40) *
                     (1U << std::min(tries.count - 1, kMostDoublings));
  const auto until = now + pause;
  while (std::chrono::steady_clock::now() < until && !has_ended()) std::this_thread::sleep_for(10ms);
  stop_if_ended();
}

void Patience::obey_rate_limit(std::chrono::seconds wait, const std::string& place,
                               const std::string& reason) {
  const auto now = std::chrono::steady_clock::now();
  const auto until = now + std::min(wait, 2 * longest_wait());
  std::unique_lock lock(mutex_);
  limited_since_ = limited_since_.value_or(now);
  if (until - *limited_since_ <= longest_wait()) {
    limited_until_ = std::max(limited_until_, until);
    lock.unlock();
    return wait_out_rate_limit();
  }
  lock.unlock();
  give_up(place,
          fmt::format(
              "{}, and asks for {} s more. dsverify waits {} s in all, which is 30 times DSVERIFY_TIMEOUT",
              reason, wait.count(), longest_wait().count()));
}

void Patience::wait_out_rate_limit() {
  while (true) {
    stop_if_ended();
    std::unique_lock lock(mutex_);
    const auto left =
        std::chrono::ceil<std::chrono::seconds>(limited_until_ - std::chrono::steady_clock::now());
    lock.unlock();
    monitor_.seconds_to_wait = static_cast<uint64_t>(std::max(left, 0s).count());
    if (left <= 0s) return;
    note_sign_of_life();
    std::this_thread::sleep_for(50ms);
  }
}

void Patience::note_success() {
  const std::lock_guard lock(mutex_);
  limited_since_.reset();
}

}  // namespace dsverify::remote
