#include "integrity/remote/web.hpp"

#include <algorithm>

#include "integrity/remote/http.hpp"
#include "integrity/remote/hugging_face.hpp"

namespace dsverify::remote {
namespace {

Login login_at(const Address& address) {
  const Bytes credentials = address.credentials;
  const Bytes user = credentials.substr(0, credentials.find(':'));
  return {.user = percent_decoded(user),
          .password = percent_decoded(credentials.substr(std::min(user.size() + 1, credentials.size()))),
          .token = hub_token_for(address),
          .from_netrc = true};
}

class WebServer final : public HttpServer {
 public:
  WebServer(const Address& address, const io::Context& context)
      : HttpServer(address, context), address_(address), login_(login_at(address)) {}

  std::optional<std::vector<Entry>> list(const std::string& /*folder*/) override { return std::nullopt; }

  HttpRequest request_for(const std::string& path) override {
    // What the user wrote is encoded already, and the names that we add are not.
    std::string written = address_.shown();
    if (!path.starts_with(written)) written = address_.shown_folder();
    constexpr Bytes kLegalInUrl = "!$%&'()*+,/:;=?@[]";
    const std::string url = percent_encoded(written, kLegalInUrl) +
                            percent_encoded(Bytes(path).substr(written.size()), "/") +
                            percent_encoded(address_.query, kLegalInUrl);
    return {.url = url, .login = login_, .ca_file = ca_file_};
  }

 private:
  Address address_;
  Login login_;
  std::string ca_file_ = configured_ca_file();
};

}  // namespace

std::shared_ptr<io::Remote> connect_by_http(const Address& address, const io::Context& context) {
  return std::make_shared<WebServer>(address, context);
}

}  // namespace dsverify::remote
