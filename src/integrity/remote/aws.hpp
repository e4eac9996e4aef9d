// AWS's settings, and its signatures.
#pragma once

#include <ctime>
#include <string>
#include <vector>

#include "core/base/bytes.hpp"

namespace dsverify::remote {

struct AwsSettings {
  // From the variables, and then the credentials and config files. No metadata service is asked. Throws
  // io::Unreachable if the chosen profile is in neither file.
  static AwsSettings find();

  std::string key_id{};  // empty: requests are not signed
  std::string secret{};
  std::string token{};
  std::string region{};
  std::string endpoint{};  // empty: AWS's own
  std::string ca_file{};
};

// The path and the query are encoded, and the query is in order.
struct AwsRequest {
  std::string host;
  std::string path;
  std::string query{};
};

// The headers of Signature Version 4 for a GET. libcurl's own signing leaves out what S3 needs before 7.86.
std::vector<std::string> signing_headers(const AwsSettings& settings, const AwsRequest& request,
                                         std::time_t now);

}  // namespace dsverify::remote
