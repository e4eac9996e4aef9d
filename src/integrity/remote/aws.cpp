#include "integrity/remote/aws.hpp"

#include <fmt/chrono.h>
#include <openssl/hmac.h>

#include <map>

#include "core/base/machine.hpp"
#include "core/base/text.hpp"
#include "core/hash/digest.hpp"
#include "core/io/remote.hpp"

namespace dsverify::remote {
namespace {

using Profile = std::map<std::string, std::string>;

std::string first_set(std::initializer_list<std::string> values) {
  for (const std::string& value : values) {
    if (!value.empty()) return value;
  }
  return "";
}

// Adds the settings that the profile does not have yet. Says whether the file has such a section.
bool read_section(const std::string& path, const std::string& section, Profile& profile) {
  if (!io::Stamp::of(path)) return false;
  const std::string text = io::read_start(path, kMiB);
  bool found = false;
  bool inside = false;
  for (const Line& each : lines_of(text)) {
    const Bytes line = trimmed(each.text);
    const size_t equals = line.find('=');
    if (line.starts_with('[')) {
      inside = trimmed(line.substr(1, line.find(']') - 1)) == section;
      found = found || inside;
    } else if (inside && equals != Bytes::npos) {
      profile.emplace(ascii_lower(trimmed(line.substr(0, equals))), trimmed(line.substr(equals + 1)));
    }
  }
  return found;
}

Profile read_profile() {
  const std::string name = first_set({variable("AWS_PROFILE"), variable("AWS_DEFAULT_PROFILE"), "default"});
  const std::string folder = variable("HOME") + "/.aws/";
  Profile profile;
  const bool has_credentials = read_section(
      first_set({variable("AWS_SHARED_CREDENTIALS_FILE"), folder + "credentials"}), name, profile);
  const bool has_config = read_section(first_set({variable("AWS_CONFIG_FILE"), folder + "config"}),
                                       name == "default" ? name : "profile " + name, profile);
  if (!has_credentials && !has_config && name != "default")
    throw io::Unreachable("the AWS profile " + name,
                          "it is in neither the credentials file nor the config file");
  return profile;
}

std::string hmac(Bytes key, Bytes message) {
  hash::Sha256 code{};
  HMAC(EVP_sha256(), key.data(), static_cast<int>(key.size()),
       reinterpret_cast<const unsigned char*>(message.data()), message.size(),
       reinterpret_cast<unsigned char*>(code.data()), nullptr);
  return std::string(view(code));
}

std::string sha256_in_hex(Bytes message) { return to_hex(view(hash::sha256(message))); }

}  // namespace

AwsSettings AwsSettings::find() {
  Profile profile = read_profile();
  AwsSettings settings{variable("AWS_ACCESS_KEY_ID"), variable("AWS_SECRET_ACCESS_KEY"),
                       variable("AWS_SESSION_TOKEN")};
  if (settings.key_id.empty())
    settings = {profile["aws_access_key_id"], profile["aws_secret_access_key"], profile["aws_session_token"]};
  settings.region =
      first_set({variable("AWS_REGION"), variable("AWS_DEFAULT_REGION"), profile["region"], "us-east-1"});
  settings.endpoint =
      first_set({variable("AWS_ENDPOINT_URL_S3"), variable("AWS_ENDPOINT_URL"), profile["endpoint_url"]});
  settings.ca_file = first_set({variable("AWS_CA_BUNDLE"), profile["ca_bundle"]});
  return settings;
}

std::vector<std::string> signing_headers(const AwsSettings& settings, const AwsRequest& request,
                                         std::time_t now) {
  const std::string time = fmt::format("{:%Y%m%dT%H%M%SZ}", fmt::gmtime(now));
  const std::string day = time.substr(0, time.find('T'));
  const std::string no_payload = sha256_in_hex("");
  std::map<std::string, std::string> fields{
      {"host", request.host}, {"x-amz-content-sha256", no_payload}, {"x-amz-date", time}};
  if (!settings.token.empty()) fields["x-amz-security-token"] = settings.token;

  std::vector<std::string> headers;
  std::string lines;
  std::string names;
  for (const auto& [name, value] : fields) {
    headers.push_back(fmt::format("{}: {}", name, value));
    lines += fmt::format("{}:{}\n", name, value);
    names += (names.empty() ? "" : ";") + name;
  }
  const std::string canonical =
      fmt::format("GET\n{}\n{}\n{}\n{}\n{}", request.path, request.query, lines, names, no_payload);
  const std::string scope = fmt::format("{}/{}/s3/aws4_request", day, settings.region);
  const std::string key =
      hmac(hmac(hmac(hmac("AWS4" + settings.secret, day), settings.region), "s3"), "aws4_request");
  const std::string signature =
      hmac(key, fmt::format("AWS4-HMAC-SHA256\n{}\n{}\n{}", time, scope, sha256_in_hex(canonical)));
  headers.push_back(
      fmt::format("Authorization: AWS4-HMAC-SHA256 Credential={}/{}, SignedHeaders={}, Signature={}",
                  settings.key_id, scope, names, to_hex(signature)));
  return headers;
}

}  // namespace dsverify::remote
