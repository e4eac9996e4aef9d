#include "integrity/remote/http.hpp"

#include <algorithm>

#include "core/base/machine.hpp"
#include "core/base/module.hpp"
#include "core/base/text.hpp"
#include "integrity/remote/http_file.hpp"

namespace dsverify::remote {
namespace {

constexpr unsigned kMostConnections = 128;
constexpr size_t kLongestComplaint = 16 * kKiB;
constexpr size_t kLongestPage = 64 * kMiB;
constexpr unsigned kMostRedirects = 10;
constexpr size_t kMostShortcuts = 4096;

// How long the server asks us to wait, by Retry-After, or by a RateLimit such as "api";r=0;t=55.
std::chrono::seconds wait_asked_in(const HttpHead& head) {
  std::chrono::seconds wait = head.retry_after;
  for (const Bytes limit : fields_of(head.status == 429 ? head.field("ratelimit") : "", ",")) {
    const std::vector<Bytes> parts = fields_of(limit, "; ");
    const auto reset = std::ranges::find_if(parts, [](Bytes part) { return part.starts_with("t="); });
    if (reset != parts.end() && std::ranges::count(parts, "r=0") != 0)
      wait = std::max(
          wait, std::chrono::seconds(parse_number<uint32_t>(reset->substr(2)).value_or(0) + uint64_t{1}));
  }
  return wait;
}

}  // namespace

// Waits until the server may be sent one more request.
class HttpServer::Turn {
 public:
  explicit Turn(HttpServer& server) : server_(server) {
    std::unique_lock lock(server.mutex_);
    server.turn_ended_.wait(lock, [&] { return server.in_flight_ < server.most_in_flight_; });
    ++server.in_flight_;
  }
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;

  ~Turn() {
    const std::lock_guard lock(server_.mutex_);
    --server_.in_flight_;
    server_.turn_ended_.notify_one();
  }

 private:
  HttpServer& server_;
};

HttpServer::HttpServer(const Address& address, const io::Context& context)
    : patience_(address.shown(), context.monitor),
      tmp_dir_(context.tmp_dir),
      most_in_flight_(kMostConnections) {
  const ModuleEntry entry = load_module("curl");
  if (entry.address == nullptr) throw io::Unreachable(address.shown(), entry.failure);
  reinterpret_cast<MakeHttpClient*>(entry.address)(patience_.timeout(), client_);
  if (!client_) throw io::Unreachable(address.shown(), "libcurl could not start");
}

std::unique_ptr<io::Remote::Handle> HttpServer::open(const std::string& path) {
  return open_http_file(*this, path);
}

// One request and its reply.
struct HttpServer::Exchange {
  HttpResult result{};
  std::optional<HttpHead> error{};  // of a reply that has none of the file
  std::string complaint{};          // the start of its body
};

HttpServer::Exchange HttpServer::send(const HttpRequest& request, const HttpReceiver& receiver) {
  Exchange exchange;
  const auto on_head = [&](const HttpHead& head) {
    patience_.note_answer();
    if (head.status == 200 || head.status == 206 || head.status == 416) return receiver.on_head(head);
    exchange.error = head;
    return true;
  };
  const auto on_body = [&](Bytes bytes) {
    patience_.note_bytes(bytes.size());
    return exchange.error ? exchange.complaint.append(bytes).size() < kLongestComplaint
                          : receiver.on_body(bytes);
  };
  {
    const Turn turn(*this);
    patience_.wait_out_rate_limit();
    exchange.result = client_->get(request, {on_head, on_body, [&] { return patience_.has_ended(); }});
  }
  patience_.stop_if_ended();
  return exchange;
}

// Each redirect is a request of its own, so that libcurl has no login to carry to another host.
HttpServer::Exchange HttpServer::follow(const std::string& place, HttpRequest request,
                                        const HttpReceiver& receiver) {
  const std::string asked = request.url;
  Exchange exchange = send(request, receiver);
  for (unsigned redirects = 0; request.follows_redirects && !exchange.result.redirect.empty(); ++redirects) {
    if (redirects == kMostRedirects) patience_.give_up(place, "the server redirects without end");
    if (request.url.starts_with("https:") && !exchange.result.redirect.starts_with("https:"))
      patience_.give_up(place, "the server redirects from HTTPS to an address that is not secure");
    request = moved_to(request, exchange.result.redirect);
    exchange = send(request, receiver);
  }
  const std::lock_guard lock(mutex_);
  if (shortcuts_.size() == kMostShortcuts) shortcuts_.clear();
  if (request.url != asked && !exchange.error) shortcuts_[asked] = request.url;
  return exchange;
}

// A server may count each redirect against a rate limit, so the ranges of a file go where the first was sent.
// A file's start is always asked for anew, since that is how a new version of a manifest is noticed.
std::string HttpServer::shortcut_for(const HttpRequest& request) {
  const std::lock_guard lock(mutex_);
  const auto found = shortcuts_.find(request.url);
  return found == shortcuts_.end() || request.range.empty() || request.range.starts_with("0-")
             ? ""
             : found->second;
}

HttpServer::Ending HttpServer::try_once(const std::string& place, const HttpRequest& request,
                                        const HttpReceiver& receiver, Patience::Tries& tries) {
  const std::string shortcut = shortcut_for(request);
  Exchange exchange = shortcut.empty() ? Exchange{} : send(moved_to(request, shortcut), receiver);
  // Such an address expires, and a mirror may go down.
  if (!shortcut.empty() && (exchange.error || !exchange.result.failure.empty())) {
    const std::lock_guard lock(mutex_);
    shortcuts_.erase(request.url);
  }
  if (shortcut.empty() || (exchange.error && exchange.error->status != 429))
    exchange = follow(place, request, receiver);

  if (exchange.error) return judge_error(place, request, *exchange.error, exchange.complaint, tries);
  const HttpResult& result = exchange.result;
  if (result.failure.empty()) {
    note_success();
    return Ending::kAnswered;
  }
  if (!result.may_pass) patience_.give_up(place, result.failure);
  patience_.back_off(tries, place, result.failure);
  return Ending::kTryAgain;
}

HttpServer::Page HttpServer::fetch_page(const std::string& place,
                                        const std::function<HttpRequest()>& request) {
  const Patience::Wait wait(patience_);
  for (Patience::Tries tries;;) {
    Page page;
    const HttpReceiver receiver{[&](const HttpHead& head) { return (page.head = head).status == 200; },
                                [&](Bytes bytes) { return page.body.append(bytes).size() < kLongestPage; },
                                {}};
    if (try_once(place, request(), receiver, tries) != Ending::kTryAgain) return page;
  }
}

// One more connection is tried for each round of requests that all went well.
void HttpServer::note_success() {
  patience_.note_success();
  const std::lock_guard lock(mutex_);
  if (most_in_flight_ == kMostConnections || ++successes_ < most_in_flight_) return;
  successes_ = 0;
  ++most_in_flight_;
  turn_ended_.notify_one();
}

HttpServer::Ending HttpServer::judge_error(const std::string& place, const HttpRequest& request,
                                           const HttpHead& head, Bytes body, Patience::Tries& tries) {
  const Complaint complaint = read_complaint(request, head, body);
  const std::string reason =
      "the server says " + std::to_string(head.status) + (complaint.text.empty() ? "" : " " + complaint.text);
  const long status = head.status;
  if (status == 429 || status == 503) {
    // Each such reply costs a connection, until the server has as few as it wants.
    const std::lock_guard lock(mutex_);
    successes_ = 0;
    most_in_flight_ = std::max(2U, std::min(most_in_flight_ - 1, in_flight_ + kMostConnections / 4));
  }
  if (complaint.is_mended || status == 408 || status == 429 || (status >= 500 && status != 501)) {
    const std::chrono::seconds asked = wait_asked_in(head);
    if (asked.count() != 0) {
      patience_.obey_rate_limit(asked, place, reason);
      tries = {};
    } else {
      patience_.back_off(tries, place, reason);
    }
    return Ending::kTryAgain;
  }
  if (!complaint.is_of_the_file) patience_.give_up(place, reason);
  if (status == 404 || status == 410) return Ending::kAbsent;
  if (status == 403) throw io::Forbidden(place, reason);
  throw io::Refused(place, reason);
}

HttpRequest moved_to(HttpRequest request, const std::string& url) {
  const Bytes old = request.url;
  const Bytes origin = old.substr(0, old.find_first_of("/?#", old.find("://") + 3));
  if (!url.starts_with(std::string(origin) + "/")) request.login = {};
  request.url = url;
  return request;
}

std::string configured_ca_file() {
  return first_set({variable("CURL_CA_BUNDLE"), variable("SSL_CERT_FILE")});
}

}  // namespace dsverify::remote
