#include "integrity/remote/session.hpp"

namespace dsverify::remote {
namespace {

constexpr std::chrono::milliseconds kBetweenLooks(100);
// Somebody may have to type a password.
constexpr unsigned kTimeoutsToLogIn = 3;
constexpr size_t kLongestBanner = 64 * kKiB;

}  // namespace

Session::Session(const std::vector<std::string>& words, Patience& patience)
    : process_(words), patience_(patience) {}

Session::~Session() {
  if (!receiver_.joinable()) return;
  process_.interrupt();
  receiver_.join();
}

bool Session::start() {
  std::string seen;
  for (char next = 0; !seen.ends_with(kGreeting); seen += next) {
    if (seen.size() == kLongestBanner) our_reason_ = "what answers there is not dsverify";
    if (!our_reason_.empty() || !receive({&next, 1}, kTimeoutsToLogIn * patience_.timeout())) return false;
  }
  started_ = true;
  receiver_ = std::thread([this] { receive_replies(); });
  return true;
}

std::optional<ReplyHead> Session::ask(RequestHead request, Bytes path, const Room& room) {
  Waiter waiter{room};
  std::unique_lock lock(mutex_);
  if (ended_) return std::nullopt;
  request.id = ++last_id_;
  request.length = path.size();
  waiters_[request.id] = &waiter;
  lock.unlock();
  {
    // A failure shows at the receiving end too.
    const std::lock_guard sending(send_mutex_);
    process_.send(std::string(view(convert_head<HeadBytes>(request))).append(path));
  }
  lock.lock();
  waiter.woken.wait(lock, [&] { return waiter.reply || ended_; });
  return waiter.reply;
}

Session::Ending Session::ending() {
  if (ending_) return *ending_;
  if (receiver_.joinable()) receiver_.join();
  if (!our_reason_.empty()) process_.interrupt();
  const io::Process::Ending ssh = process_.finish();
  const std::string its_reason =
      ssh.complaint.empty() ? "ssh ended with status " + std::to_string(ssh.status) : ssh.complaint;
  return ending_.emplace(Ending{ssh.status, our_reason_.empty() ? its_reason : our_reason_});
}

bool Session::is_idle() {
  const std::lock_guard lock(mutex_);
  return started_ && waiters_.empty();
}

bool Session::receive(std::span<char> out, std::chrono::seconds timeout) {
  for (std::chrono::milliseconds silence{}; !out.empty();) {
    if (silence > timeout || patience_.has_ended()) {
      our_reason_ = "there was no answer for " + std::to_string(timeout.count()) + " s";
      return false;
    }
    if (!process_.has_output(kBetweenLooks)) {
      silence = is_idle() ? std::chrono::milliseconds() : silence + kBetweenLooks;
      continue;
    }
    const size_t got = process_.receive(out);
    if (got == 0) return false;
    patience_.note_bytes(got);
    out = out.subspan(got);
    silence = {};
  }
  return true;
}

bool Session::receive_reply() {
  HeadBytes bytes{};
  if (!receive(bytes, patience_.timeout())) return false;
  const auto head = convert_head<ReplyHead>(bytes);
  if (head.id == ReplyHead::kNoRequest && head.length == 0) {
    patience_.note_sign_of_life();
    return true;
  }
  std::unique_lock lock(mutex_);
  const auto waiter = waiters_.find(head.id);
  const std::span<char> room =
      waiter != waiters_.end() ? waiter->second->room(head.length) : std::span<char>();
  if (waiter == waiters_.end() || room.size() != head.length) {
    our_reason_ = "the far end's answer makes no sense";
    return false;
  }
  lock.unlock();
  if (!receive(room, patience_.timeout())) return false;
  lock.lock();
  waiter->second->reply = head;
  waiter->second->woken.notify_one();
  waiters_.erase(waiter);
  return true;
}

void Session::receive_replies() {
  while (receive_reply()) {
  }
  if (!our_reason_.empty()) process_.interrupt();
  const std::lock_guard lock(mutex_);
  ended_ = true;
  for (const auto& [id, waiter] : waiters_) waiter->woken.notify_one();
}

}  // namespace dsverify::remote
