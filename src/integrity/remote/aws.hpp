// AWS's settings, from the variables and then the credentials and config files. No metadata service is asked.
#pragma once

#include <string>

namespace dsverify::remote {

struct AwsKeys {
  bool operator==(const AwsKeys&) const = default;

  std::string id{};  // empty: requests are not signed
  std::string secret{};
  std::string token{};
};

struct AwsSettings {
  // Throws io::Unreachable if the chosen profile, or the services that it names, are in neither file.
  static AwsSettings find();

  AwsKeys keys{};
  std::string key_command{};  // which gives them, if there are none
  std::string region{};
  std::string endpoint{};  // empty: AWS's own
  std::string addressing_style{};
  std::string ca_file{};
  bool requester_pays = false;
};

}  // namespace dsverify::remote
