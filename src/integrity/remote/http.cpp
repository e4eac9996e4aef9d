#include "integrity/remote/http.hpp"

#include <algorithm>

#include "core/base/machine.hpp"
#include "core/base/module.hpp"
#include "core/base/text.hpp"
#include "core/io/path.hpp"
#include "integrity/remote/http_file.hpp"

namespace dsverify::remote {
namespace {

constexpr unsigned kMostConnections = 128;
constexpr size_t kLongestComplaint = 16 * kKiB;

class WebServer final : public HttpServer {
 public:
  WebServer(const Address& address, const io::Context& context)
      : HttpServer(address, context), address_(address) {}

  std::optional<std::vector<Entry>> list(const std::string& /*folder*/) override { return std::nullopt; }

  HttpRequest request_for(const std::string& path) override {
    // What the user wrote is encoded already, and the names that we add are not.
    std::string written = address_.shown();
    if (!path.starts_with(written)) written = address_.shown_folder();
    constexpr Bytes kLegalInUrl = "!$%&'()*+,/:;=?@[]";
    const std::string url = percent_encoded(written, kLegalInUrl) +
                            percent_encoded(Bytes(path).substr(written.size()), "/") +
                            percent_encoded(address_.query, kLegalInUrl);
    const Bytes credentials = address_.credentials;
    const Bytes user = credentials.substr(0, credentials.find(':'));
    return {.url = url,
            .user = percent_decoded(user),
            .password = percent_decoded(credentials.substr(std::min(user.size() + 1, credentials.size()))),
            .ca_file = ca_file_};
  }

 private:
  Address address_;
  std::string ca_file_ = configured_ca_file();
};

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

HttpServer::Ending HttpServer::try_once(const std::string& place, const HttpRequest& request,
                                        const HttpReceiver& receiver, Patience::Tries& tries) {
  std::optional<HttpHead> error;
  std::string complaint;
  const auto on_head = [&](const HttpHead& head) {
    patience_.note_answer();
    if (head.status == 200 || head.status == 206 || head.status == 416) return receiver.on_head(head);
    error = head;
    return true;
  };
  const auto on_body = [&](Bytes bytes) {
    patience_.note_bytes(bytes.size());
    return error ? complaint.append(bytes).size() < kLongestComplaint : receiver.on_body(bytes);
  };
  HttpFailure failure;
  {
    const Turn turn(*this);
    patience_.stop_if_ended();
    failure = client_->get(request, {on_head, on_body, [&] { return patience_.has_ended(); }});
  }
  patience_.stop_if_ended();
  if (error) return judge_error(place, *error, complaint, tries);
  if (failure.reason.empty()) {
    note_success();
    return Ending::kAnswered;
  }
  if (!failure.may_pass) patience_.give_up(place, failure.reason);
  patience_.back_off(tries, place, failure.reason);
  return Ending::kTryAgain;
}

// One more connection is tried for each round of requests that all went well.
void HttpServer::note_success() {
  const std::lock_guard lock(mutex_);
  if (most_in_flight_ == kMostConnections || ++successes_ < most_in_flight_) return;
  successes_ = 0;
  ++most_in_flight_;
  turn_ended_.notify_one();
}

HttpServer::Ending HttpServer::judge_error(const std::string& place, const HttpHead& head, Bytes body,
                                           Patience::Tries& tries) {
  const Complaint complaint = read_complaint(head, body);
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
    patience_.back_off(tries, place, reason,
                       std::chrono::seconds(parse_number<uint32_t>(head.field("retry-after")).value_or(0)));
    return Ending::kTryAgain;
  }
  if (!complaint.is_of_the_file) patience_.give_up(place, reason);
  if (status == 404 || status == 410) return Ending::kAbsent;
  throw io::Refused(place, reason);
}

std::shared_ptr<io::Remote> connect_by_http(const Address& address, const io::Context& context) {
  return std::make_shared<WebServer>(address, context);
}

std::string configured_ca_file() {
  const std::string curls = variable("CURL_CA_BUNDLE");
  return curls.empty() ? variable("SSL_CERT_FILE") : curls;
}

}  // namespace dsverify::remote
