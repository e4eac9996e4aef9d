// HTTP through libcurl, which is loaded on first need: its libraries would double the command's start-up
// time.
#include <curl/curl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <condition_variable>
#include <cstdlib>
#include <exception>
#include <mutex>

#include "integrity/remote/http_client.hpp"

namespace dsverify::remote {
namespace {

using Easy = std::unique_ptr<CURL, decltype(&curl_easy_cleanup)>;

constexpr long kBufferSize = 256 * kKiB;
// Earlier versions leave the x-amz headers out of a signature, and S3 refuses that.
constexpr unsigned kFirstToSignForS3 = CURL_VERSION_BITS(7, 86, 0);

// An HTTP/1.0 server, such as `python -m http.server`, takes a new connection for each request. Python's lets
// only so many wait, and one that it drops is not tried again for a second.
constexpr int kMostRequestsToOldServer = 5;

// Asking again would not mend these.
constexpr std::array kLastingFailures = {CURLE_UNSUPPORTED_PROTOCOL, CURLE_URL_MALFORMAT,
                                         CURLE_PEER_FAILED_VERIFICATION, CURLE_SSL_CACERT_BADFILE};

// A libcurl that travels with dsverify knows only where the machine that built it keeps its certificates.
const char* system_ca_file() {
  for (const char* path :
       {"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",
        "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem"}) {
    if (::access(path, R_OK) == 0) return path;
  }
  return nullptr;
}

// Returns the headers that libcurl does not add itself.
std::vector<std::string> log_in(CURL* easy, const Login& login) {
  if (!login.user.empty() || !login.password.empty()) {
    curl_easy_setopt(easy, CURLOPT_USERNAME, login.user.c_str());
    curl_easy_setopt(easy, CURLOPT_PASSWORD, login.password.c_str());
  } else if (!login.token.empty()) {
    return {"Authorization: Bearer " + login.token};
  } else if (login.from_netrc) {
    curl_easy_setopt(easy, CURLOPT_NETRC, long{CURL_NETRC_OPTIONAL});
    if (const char* file = std::getenv("NETRC")) curl_easy_setopt(easy, CURLOPT_NETRC_FILE, file);
  }
  if (login.aws_region.empty()) return {};
  curl_easy_setopt(easy, CURLOPT_AWS_SIGV4, ("aws:amz:" + login.aws_region + ":s3").c_str());
  // S3 has to be told the SHA-256 of the request's body, which is empty.
  std::vector<std::string> headers{
      "x-amz-content-sha256: e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"};
  if (!login.token.empty()) headers.push_back("x-amz-security-token: " + login.token);
  return headers;
}

// One request, between libcurl's callbacks and the receiver.
class Exchange {
 public:
  Exchange(CURL* easy, const HttpReceiver& receiver) : easy_(easy), receiver_(receiver) {
    curl_easy_setopt(easy, CURLOPT_HEADERFUNCTION, &on_header);
    curl_easy_setopt(easy, CURLOPT_HEADERDATA, this);
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, &on_data);
    curl_easy_setopt(easy, CURLOPT_WRITEDATA, this);
    curl_easy_setopt(easy, CURLOPT_XFERINFOFUNCTION, &on_progress);
    curl_easy_setopt(easy, CURLOPT_XFERINFODATA, this);
    curl_easy_setopt(easy, CURLOPT_NOPROGRESS, 0L);
  }

  HttpResult perform() {
    const CURLcode code = curl_easy_perform(easy_);
    if (exception_) std::rethrow_exception(exception_);
    if (had_enough_) return {};
    if (code != CURLE_OK)
      return {curl_easy_strerror(code),
              std::count(kLastingFailures.begin(), kLastingFailures.end(), code) == 0};
    pass_on_head();
    const char* redirect = nullptr;
    curl_easy_getinfo(easy_, CURLINFO_REDIRECT_URL, &redirect);
    return {.redirect = redirect != nullptr ? redirect : ""};
  }

 private:
  static size_t on_header(char* data, size_t /*one*/, size_t size, Exchange* self) {
    return self->guarded([&] {
      self->add_header({data, size});
      return true;
    })
               ? size
               : 0;
  }

  static size_t on_data(char* data, size_t /*one*/, size_t size, Exchange* self) {
    return self->guarded([&] {
      return self->pass_on_head() && self->receiver_.on_body({data, size});
    })
               ? size
               : 0;
  }

  static int on_progress(Exchange* self, curl_off_t /*due*/, curl_off_t /*got*/, curl_off_t /*to_send*/,
                         curl_off_t /*sent*/) {
    return self->receiver_.is_cancelled() ? 1 : 0;
  }

  // No exception may pass through libcurl.
  bool guarded(const std::function<bool()>& step) {
    try {
      had_enough_ = !step();
    } catch (...) {
      exception_ = std::current_exception();
    }
    return !had_enough_ && !exception_;
  }

  void add_header(Bytes line) {
    if (line.starts_with("HTTP/")) head_.fields.clear();
    const size_t colon = line.find(':');
    const size_t begin = line.find_first_not_of(" \t\r\n", colon + 1);
    if (colon == Bytes::npos || begin == Bytes::npos) return;
    std::string name(line.substr(0, colon));
    for (char& c : name) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
    head_.fields[name] = line.substr(begin, line.find_last_not_of(" \t\r\n") + 1 - begin);
  }

  bool pass_on_head() {
    if (head_.status != 0) return true;
    const char* url = nullptr;
    curl_easy_getinfo(easy_, CURLINFO_RESPONSE_CODE, &head_.status);
    curl_easy_getinfo(easy_, CURLINFO_EFFECTIVE_URL, &url);
    head_.url = url;
    curl_off_t seconds = 0;
    curl_easy_getinfo(easy_, CURLINFO_RETRY_AFTER, &seconds);
    head_.retry_after = std::chrono::seconds(std::max<curl_off_t>(seconds, 0));
    head_.marks_its_end =
        head_.fields.contains("content-length") || head_.fields.contains("transfer-encoding");
    return receiver_.on_head(head_);
  }

  CURL* easy_;
  const HttpReceiver& receiver_;
  HttpHead head_;
  bool had_enough_ = false;
  std::exception_ptr exception_;
};

// A lock that several may hold.
class Turns {
 public:
  void lock() {
    std::unique_lock guard(mutex_);
    freed_.wait(guard, [&] { return free_ > 0; });
    --free_;
  }
  void unlock() {
    const std::lock_guard guard(mutex_);
    ++free_;
    freed_.notify_one();
  }

 private:
  std::mutex mutex_;
  std::condition_variable freed_;
  int free_ = kMostRequestsToOldServer;
};

class CurlClient final : public HttpClient {
 public:
  explicit CurlClient(std::chrono::seconds timeout) : timeout_(timeout.count()) {}

  HttpResult get(const HttpRequest& request, const HttpReceiver& receiver) override {
    if (!request.login.aws_region.empty() &&
        curl_version_info(CURLVERSION_NOW)->version_num < kFirstToSignForS3)
      return {"signing for S3 needs libcurl 7.86 or later, which dsverify's wheel and tarball include"};
    Easy easy = take();
    set_up(easy.get());
    aim(easy.get(), request);
    std::vector<std::string> lines = log_in(easy.get(), request.login);
    lines.insert(lines.end(), request.headers.begin(), request.headers.end());
    std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)> headers(nullptr, &curl_slist_free_all);
    for (const std::string& line : lines) headers.reset(curl_slist_append(headers.release(), line.c_str()));
    curl_easy_setopt(easy.get(), CURLOPT_HTTPHEADER, headers.get());
    std::unique_lock turn(turns_, std::defer_lock);
    if (server_is_old_) turn.lock();
    HttpResult result = Exchange(easy.get(), receiver).perform();
    long version = 0;
    curl_easy_getinfo(easy.get(), CURLINFO_HTTP_VERSION, &version);
    if (version == CURL_HTTP_VERSION_1_0) server_is_old_ = true;
    // It keeps its connection.
    curl_easy_reset(easy.get());
    const std::lock_guard lock(mutex_);
    idle_.push_back(std::move(easy));
    return result;
  }

 private:
  Easy take() {
    const std::lock_guard lock(mutex_);
    if (idle_.empty()) idle_.emplace_back(curl_easy_init(), &curl_easy_cleanup);
    Easy easy = std::move(idle_.back());
    idle_.pop_back();
    if (!easy) throw std::bad_alloc();
    return easy;
  }

  void set_up(CURL* easy) const {
    curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(easy, CURLOPT_USERAGENT, "dsverify");
    // Each request has a connection to itself, so HTTP/2 would only add work.
    curl_easy_setopt(easy, CURLOPT_HTTP_VERSION, long{CURL_HTTP_VERSION_1_1});
    curl_easy_setopt(easy, CURLOPT_BUFFERSIZE, kBufferSize);
    curl_easy_setopt(easy, CURLOPT_CONNECTTIMEOUT, timeout_);
    curl_easy_setopt(easy, CURLOPT_LOW_SPEED_LIMIT, 1L);
    curl_easy_setopt(easy, CURLOPT_LOW_SPEED_TIME, timeout_);
#if CURL_AT_LEAST_VERSION(7, 85, 0)
    curl_easy_setopt(easy, CURLOPT_PROTOCOLS_STR, "http,https");
#else
    curl_easy_setopt(easy, CURLOPT_PROTOCOLS, long{CURLPROTO_HTTP | CURLPROTO_HTTPS});
#endif
  }

  void aim(CURL* easy, const HttpRequest& request) const {
    curl_easy_setopt(easy, CURLOPT_URL, request.url.c_str());
    // As options and not headers, these two stay out of a signature, so that a proxy may rewrite them.
    if (!request.range.empty()) curl_easy_setopt(easy, CURLOPT_RANGE, request.range.c_str());
    curl_easy_setopt(easy, CURLOPT_ACCEPT_ENCODING, "identity");
    curl_easy_setopt(easy, CURLOPT_HTTP_CONTENT_DECODING, request.unpacks ? 1L : 0L);
    if (const char* file = request.ca_file.empty() ? system_ca_file_ : request.ca_file.c_str())
      curl_easy_setopt(easy, CURLOPT_CAINFO, file);
  }

  long timeout_;
  const char* system_ca_file_ = system_ca_file();
  std::mutex mutex_;
  std::vector<Easy> idle_;
  std::atomic<bool> server_is_old_ = false;
  Turns turns_;
};

}  // namespace

extern "C" __attribute__((visibility("default"))) MakeHttpClient dsverify_curl;

void dsverify_curl(std::chrono::seconds timeout, std::unique_ptr<HttpClient>& client) {
  static const CURLcode kStarted = curl_global_init(CURL_GLOBAL_DEFAULT);
  if (kStarted == CURLE_OK) client = std::make_unique<CurlClient>(timeout);
}

}  // namespace dsverify::remote
