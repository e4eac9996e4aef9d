// What the libcurl module provides.
#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "core/base/bytes.hpp"

namespace dsverify::remote {

// How a request proves who sends it. The first kind that is given holds.
struct Login {
  // With a region, the three after it are AWS's key id, secret and session token, and the request is signed.
  std::string aws_region{};
  std::string user{};
  std::string password{};
  std::string token{};  // by itself, a bearer's
  bool from_netrc = false;
};

struct HttpRequest {
  std::string url;
  std::vector<std::string> headers{};  // "Name: value"
  std::string range{};                 // "FIRST-LAST"
  bool unpacks = false;                // the body is given without its Content-Encoding
  Login login{};
  bool follows_redirects = true;
  std::string ca_file{};  // empty: the system's
};

struct HttpHead {
  // Empty if there is none. `name` is in lower case.
  Bytes field(const std::string& name) const {
    const auto found = fields.find(name);
    return found != fields.end() ? Bytes(found->second) : Bytes();
  }

  long status = 0;
  std::string url{};  // that has answered
  std::map<std::string, std::string> fields{};
  bool marks_its_end = true;  // otherwise a lost connection looks like the end of the body
  std::chrono::seconds retry_after{};
};

// Each of the first two returns whether to go on.
struct HttpReceiver {
  std::function<bool(const HttpHead&)> on_head;
  std::function<bool(Bytes)> on_body;
  std::function<bool()> is_cancelled;
};

struct HttpResult {
  std::string failure{};  // empty if all went well, or the receiver had enough
  bool may_pass = false;
  std::string redirect{};  // the whole address, which the client does not follow itself
};

// Thread-safe. It keeps connections open, and passes on the receiver's exceptions.
class HttpClient {
 public:
  virtual ~HttpClient() = default;
  virtual HttpResult get(const HttpRequest& request, const HttpReceiver& receiver) = 0;
};

using MakeHttpClient = void(std::chrono::seconds timeout, std::unique_ptr<HttpClient>& client);

}  // namespace dsverify::remote
