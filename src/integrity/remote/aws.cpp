#include "integrity/remote/aws.hpp"

#include <map>

#include "core/base/machine.hpp"
#include "core/base/text.hpp"
#include "core/io/remote.hpp"

namespace dsverify::remote {
namespace {

// A setting that is indented below another, as endpoint_url is below "s3 =", is called s3.endpoint_url.
using Settings = std::map<std::string, std::string>;
// By their headings, such as "profile team".
using Sections = std::map<std::string, Settings>;

std::string heading_of(Bytes line) {
  std::string heading;
  for (const Bytes word : fields_of(line.substr(1, line.find(']') - 1), " \t\"'"))
    heading.append(heading.empty() ? "" : " ").append(word);
  return heading;
}

Sections read_sections(const char* variable_of_path, const char* name) {
  const std::string path = first_set({variable(variable_of_path), variable("HOME") + "/.aws/" + name});
  const std::string text = io::Stamp::of(path) ? io::read_start(path, kMiB) : "";
  Sections sections;
  Settings* section = &sections[""];
  std::string parent;
  size_t parents_indent = 0;
  for (const Line& each : lines_of(text)) {
    const Bytes line = trimmed(each.text);
    const size_t equals = line.find_first_of("=:");
    if (line.starts_with('[')) {
      section = &sections[heading_of(line)];
      parent.clear();
    } else if (equals != Bytes::npos && !line.starts_with('#') && !line.starts_with(';')) {
      const size_t indent = each.text.find_first_not_of(" \t");
      const std::string key = ascii_lower(trimmed(line.substr(0, equals)));
      const Bytes value = trimmed(line.substr(equals + 1));
      const bool is_nested = !parent.empty() && indent > parents_indent;
      section->emplace(is_nested ? parent + key : key, value);
      if (is_nested) continue;
      parent = value.empty() ? key + "." : "";
      parents_indent = indent;
    }
  }
  return sections;
}

// The credentials file comes first.
Settings profile_in(Sections& credentials, Sections& config) {
  const std::string name = first_set({variable("AWS_PROFILE"), variable("AWS_DEFAULT_PROFILE"), "default"});
  if (name != "default" && !credentials.contains(name) && !config.contains("profile " + name))
    throw io::Unreachable("the AWS profile " + name,
                          "it is in neither the credentials file nor the config file");
  Settings profile = credentials[name];
  profile.merge(config["profile " + name]);
  if (name == "default") profile.merge(config[name]);
  return profile;
}

std::string endpoint_of(Settings& profile, Sections& config) {
  if (is_on(first_set(
          {variable("AWS_IGNORE_CONFIGURED_ENDPOINT_URLS"), profile["ignore_configured_endpoint_urls"]})))
    return "";
  std::string by_variable = first_set({variable("AWS_ENDPOINT_URL_S3"), variable("AWS_ENDPOINT_URL")});
  if (!by_variable.empty()) return by_variable;
  // To go on without them would send the keys to Amazon.
  const std::string services = "services " + profile["services"];
  if (!profile["services"].empty() && !config.contains(services))
    throw io::Unreachable("the AWS config file", "it has no section [" + services + "]");
  return first_set(
      {config[services]["s3.endpoint_url"], profile["endpoint_url"], profile["s3.endpoint_url"]});
}

}  // namespace

AwsSettings AwsSettings::find() {
  Sections credentials = read_sections("AWS_SHARED_CREDENTIALS_FILE", "credentials");
  Sections config = read_sections("AWS_CONFIG_FILE", "config");
  Settings profile = profile_in(credentials, config);
  AwsSettings settings{
      .region =
          first_set({variable("AWS_REGION"), variable("AWS_DEFAULT_REGION"), profile["region"], "us-east-1"}),
      .endpoint = endpoint_of(profile, config),
      .addressing_style = first_set({profile["s3.addressing_style"], profile["addressing_style"]}),
      .ca_file = first_set({variable("AWS_CA_BUNDLE"), profile["ca_bundle"]}),
      .requester_pays = ascii_lower(variable("AWS_REQUEST_PAYER")) == "requester"};
  if (is_on(variable("AWS_NO_SIGN_REQUEST"))) return settings;
  settings.keys = {variable("AWS_ACCESS_KEY_ID"), variable("AWS_SECRET_ACCESS_KEY"),
                   variable("AWS_SESSION_TOKEN")};
  if (settings.keys.id.empty())
    settings.keys = {profile["aws_access_key_id"], profile["aws_secret_access_key"],
                     profile["aws_session_token"]};
  if (settings.keys.id.empty()) settings.key_command = profile["credential_process"];
  if (!settings.keys.id.empty() && settings.keys.secret.empty())
    throw io::Unreachable("the AWS keys", "there is an access key id, and no secret access key");
  return settings;
}

}  // namespace dsverify::remote
