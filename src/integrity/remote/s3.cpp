#include "integrity/remote/s3.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/base/text.hpp"
#include "core/base/xml.hpp"
#include "integrity/remote/aws.hpp"
#include "integrity/remote/http.hpp"

namespace dsverify::remote {
namespace {

constexpr size_t kLongestPage = 64 * kMiB;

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

 private:
  std::string key_of(const std::string& path) const {
    return path.substr(std::min(origin_.size() + 1, path.size()));
  }

  AwsSettings current_settings() {
    const std::lock_guard lock(settings_mutex_);
    return settings_;
  }

  // A redirect is never followed, since the session token would go along.
  HttpRequest signed_request(const std::string& key, const std::string& query) {
    const AwsSettings settings = current_settings();
    Address server =
        endpoint_.value_or(Address{"https", fmt::format("s3.{}.amazonaws.com{}", settings.region,
                                                        settings.region.starts_with("cn-") ? ".cn" : "")});
    if (!endpoint_ && fits_in_host_name(bucket_)) {
      server.host = bucket_ + "." + server.host;
    } else {
      server.path += "/" + percent_encoded(bucket_);
    }
    if (!key.empty() || server.path.empty()) server.path += "/" + percent_encoded(key, "/");
    HttpRequest request{.url = server.shown() + (query.empty() ? "" : "?" + query),
                        .follows_redirects = false,
                        .ca_file = settings.ca_file};
    if (!settings.key_id.empty())
      request.headers = signing_headers(settings, {server.host, server.path, query}, std::time(nullptr));
    return request;
  }

  // Only its code is passed on: the rest of the body repeats the request, with its token.
  Complaint read_complaint(const HttpHead& head, Bytes body) override {
    const xml::Element error = xml::parse(body).root;
    const std::string code(error.name == "Error" ? error.text_of("Code") : "");
    Complaint complaint{
        code, code.empty() || code == "NoSuchKey" || code == "AccessDenied" || code == "NotImplemented"};
    const Bytes region = head.field("x-amz-bucket-region").empty() ? error.text_of("Region")
                                                                   : head.field("x-amz-bucket-region");
    const std::lock_guard lock(settings_mutex_);
    if (settings_.key_id.empty() && head.status == 403)
      complaint.text += ", and neither the AWS_* variables nor the credentials file has a key";
    complaint.is_mended =
        code == "RequestTimeout" || (fits_in_host_name(region) && region != settings_.region);
    if (fits_in_host_name(region)) settings_.region = region;
    return complaint;
  }

  std::string fetch_page(const std::string& folder, const std::string& query) {
    const Patience::Wait wait(patience());
    for (Patience::Tries tries;;) {
      std::string page;
      const HttpReceiver receiver{[](const HttpHead&) { return true; },
                                  [&](Bytes bytes) { return page.append(bytes).size() < kLongestPage; },
                                  {}};
      if (try_once(folder, signed_request("", query), receiver, tries) != Ending::kTryAgain) return page;
    }
  }

  // Returns the token of the next page, if there is one.
  std::string add_page(const std::string& folder, const std::string& prefix, const std::string& token,
                       std::vector<Entry>& entries) {
    const std::string page = fetch_page(
        folder, fmt::format("{}encoding-type=url&list-type=2&prefix={}",
                            token.empty() ? "" : "continuation-token=" + percent_encoded(token) + "&",
                            percent_encoded(prefix)));
    const auto [result, failure] = xml::parse(page);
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
};

}  // namespace

std::shared_ptr<io::Remote> connect_to_s3(const Address& address, const io::Context& context) {
  if (!address.credentials.empty())
    throw io::Unreachable(address.shown(),
                          "keys go in the AWS_* variables or the credentials file, and not in the address");
  return std::make_shared<Bucket>(address, context);
}

}  // namespace dsverify::remote
