#include "integrity/remote/s3.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/base/text.hpp"
#include "core/base/xml.hpp"
#include "integrity/remote/aws_keyring.hpp"
#include "integrity/remote/http.hpp"

namespace dsverify::remote {
namespace {

// What CoreWeave, Alibaba, Tencent and Huawei say of a bucket's name in the path.
constexpr auto kAsksForVirtualHost =
    std::to_array<Bytes>({"PathStyleRequestNotAllowed", "SecondLevelDomainForbidden",
                          "PathStyleDomainForbidden", "VirtualHostDomainRequired"});
constexpr auto kAsksForNewKeys =
    std::to_array<Bytes>({"ExpiredToken", "TokenRefreshRequired", "InvalidToken", "InvalidAccessKeyId"});

bool fits_in_host_name(Bytes name) {
  return !name.empty() && std::all_of(name.begin(), name.end(), [](char c) {
    return is_digit(c) || (c >= 'a' && c <= 'z') || c == '-';
  });
}

Address endpoint_in(const AwsSettings& settings) {
  const std::optional<Address> endpoint = Address::parse(settings.endpoint);
  if (!endpoint || !endpoint->is_http())
    throw io::Unreachable("S3", "its endpoint has to start with http:// or https://");
  return *endpoint;
}

// In a listing, a space is a plus sign.
std::string key_from_listing(std::string encoded) {
  std::replace(encoded.begin(), encoded.end(), '+', ' ');
  return percent_decoded(encoded);
}

class Bucket final : public HttpServer {
 public:
  Bucket(const Address& address, const io::Context& context)
      : HttpServer(address, context), origin_(address.origin()), bucket_(address.host) {
    if (!settings_.endpoint.empty()) endpoint_ = endpoint_in(settings_);
    if (settings_.ca_file.empty()) settings_.ca_file = configured_ca_file();
    const std::string& style = settings_.addressing_style;
    is_virtual_hosted_ = style == "virtual" || (style != "path" && !endpoint_ && fits_in_host_name(bucket_));
  }

  HttpRequest request_for(const std::string& path) override { return signed_request(key_of(path), ""); }

  std::optional<std::vector<Entry>> list(const std::string& folder) override {
    const std::string prefix = key_of(folder).empty() ? "" : key_of(folder) + "/";
    std::vector<Entry> entries;
    try {
      std::string token;
      do {
        token = add_page(folder, prefix, token, entries);
      } while (!token.empty());
    } catch (const io::Refused&) {
      // A policy may allow reading alone.
      return std::nullopt;
    }
    if (entries.empty()) throw io::Error(io::Error::Access::kRead, folder, ENOENT);
    return entries;
  }

  bool may_list_packed_sizes() const override { return is_googles_; }

 private:
  std::string key_of(const std::string& path) const {
    return path.substr(std::min(origin_.size() + 1, path.size()));
  }

  // A redirect is never followed, since it would need a signature of its own.
  HttpRequest signed_request(const std::string& key, const std::string& query) {
    const AwsKeys keys = keyring_.current();
    const std::lock_guard lock(settings_mutex_);
    const std::string& region = settings_.region;
    Address server = endpoint_.value_or(Address{
        "https", fmt::format("s3.{}.amazonaws.com{}", region, region.starts_with("cn-") ? ".cn" : "")});
    if (is_virtual_hosted_) {
      server.host = percent_encoded(bucket_) + "." + server.host;
    } else {
      server.path += "/" + percent_encoded(bucket_);
    }
    if (!key.empty() || server.path.empty()) server.path += "/" + percent_encoded(key, "/");
    HttpRequest request{.url = server.shown() + (query.empty() ? "" : "?" + query),
                        .follows_redirects = false,
                        .ca_file = settings_.ca_file};
    if (!keys.id.empty()) request.login = {region, keys.id, keys.secret, keys.token};
    if (settings_.requester_pays) request.headers = {"x-amz-request-payer: requester"};
    return request;
  }

  // Only its code is passed on: the rest of the body repeats the request, with its token.
  Complaint read_complaint(const HttpRequest& request, const HttpHead& head, Bytes body) override {
    const xml::Element error = xml::parse(body).root;
    const std::string code(error.name == "Error" ? error.text_of("Code") : "");
    Complaint complaint{
        code, code.empty() || code == "NoSuchKey" || code == "AccessDenied" || code == "NotImplemented"};
    const Login& login = request.login;
    if (login.user.empty() && head.status == 403)
      complaint.text += ", and the request had no keys. For single sign-on or a role, set credential_process";
    const bool has_new_keys = !login.user.empty() && std::ranges::count(kAsksForNewKeys, code) != 0 &&
                              keyring_.renew({login.user, login.password, login.token});
    const Bytes region = head.field("x-amz-bucket-region").empty() ? error.text_of("Region")
                                                                   : head.field("x-amz-bucket-region");
    const std::lock_guard lock(settings_mutex_);
    const bool needs_virtual_host =
        std::ranges::count(kAsksForVirtualHost, code) != 0 && settings_.addressing_style != "path";
    complaint.is_mended = code == "RequestTimeout" || has_new_keys || needs_virtual_host ||
                          (fits_in_host_name(region) && region != settings_.region);
    if (fits_in_host_name(region)) settings_.region = region;
    if (needs_virtual_host) is_virtual_hosted_ = true;
    return complaint;
  }

  // Returns the token of the next page, if there is one.
  std::string add_page(const std::string& folder, const std::string& prefix, const std::string& token,
                       std::vector<Entry>& entries) {
    const std::string query = fmt::format(
        "{}encoding-type=url&list-type=2&prefix={}",
        token.empty() ? "" : "continuation-token=" + percent_encoded(token) + "&", percent_encoded(prefix));
    const Page page = fetch_page(folder, [&] { return signed_request("", query); });
    if (!page.head.field("x-guploader-uploadid").empty()) is_googles_ = true;
    const auto [result, failure] = xml::parse(page.body);
    const bool goes_on = ascii_lower(result.text_of("IsTruncated")) == "true";
    std::string next(goes_on ? result.text_of("NextContinuationToken") : "");
    if (failure || result.name != "ListBucketResult" || (goes_on && (next.empty() || next == token)))
      throw io::Refused(folder, "the server gives no listing");

    const bool is_encoded = result.text_of("EncodingType") == "url";
    for (const xml::Element& object : result.children) {
      if (object.name != "Contents") continue;
      const std::string& written = object.child("Key").text;
      const std::string key = is_encoded ? key_from_listing(written) : written;
      if (!key.starts_with(prefix) || key == prefix) continue;
      const bool is_folder = key.ends_with('/');
      entries.push_back({key.substr(prefix.size(), key.size() - prefix.size() - (is_folder ? 1 : 0)),
                         is_folder ? Entry::kFolder : Entry::kFile,
                         parse_number<uint64_t>(object.text_of("Size")).value_or(0)});
    }
    return next;
  }

  std::string origin_;
  std::string bucket_;
  std::optional<Address> endpoint_;
  std::mutex settings_mutex_;
  AwsSettings settings_ = AwsSettings::find();
  bool is_virtual_hosted_ = false;
  std::atomic<bool> is_googles_ = false;
  AwsKeyring keyring_{patience()};
};

}  // namespace

std::shared_ptr<io::Remote> connect_to_s3(const Address& address, const io::Context& context) {
  if (!address.credentials.empty())
    throw io::Unreachable(address.shown(),
                          "keys go in the AWS_* variables or the credentials file, and not in the address");
  return std::make_shared<Bucket>(address, context);
}

}  // namespace dsverify::remote
