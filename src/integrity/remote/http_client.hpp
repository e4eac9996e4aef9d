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

struct HttpRequest {
  std::string url;
  std::vector<std::string> headers{};  // "Name: value"
  // These go to the first host alone.
  std::string user{};
  std::string password{};
  bool follows_redirects = true;
  std::string ca_file{};  // empty: the system's
};

// Of the last reply, after any redirects.
struct HttpHead {
  // Empty if there is none. `name` is in lower case.
  Bytes field(const std::string& name) const {
    const auto found = fields.find(name);
    return found != fields.end() ? Bytes(found->second) : Bytes();
  }

  long status = 0;
  std::string url{};
  std::map<std::string, std::string> fields{};
  bool marks_its_end = true;  // otherwise a lost connection looks like the end of the body
};

// Each of the first two returns whether to go on.
struct HttpReceiver {
  std::function<bool(const HttpHead&)> on_head;
  std::function<bool(Bytes)> on_body;
  std::function<bool()> is_cancelled;
};

struct HttpFailure {
  std::string reason{};  // empty if all went well, or the receiver had enough
  bool may_pass = false;
};

// Thread-safe. It keeps connections open, and passes on the receiver's exceptions.
class HttpClient {
 public:
  virtual ~HttpClient() = default;
  virtual HttpFailure get(const HttpRequest& request, const HttpReceiver& receiver) = 0;
};

using MakeHttpClient = void(std::chrono::seconds timeout, std::unique_ptr<HttpClient>& client);

}  // namespace dsverify::remote
