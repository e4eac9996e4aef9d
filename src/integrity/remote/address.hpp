// Sources on other machines, as users write them.
#pragma once

#include <optional>
#include <string>

#include "core/io/remote.hpp"

namespace dsverify::remote {

struct Address {
  // Null for a path on this machine, which anything that exists there is.
  static std::optional<Address> parse(const std::string& text);

  // Without its secrets, and with no slash at its end.
  std::string shown() const { return origin() + path; }
  // What comes before the path.
  std::string origin() const;
  bool is_http() const { return scheme == "http" || scheme == "https"; }
  // Whether it cannot be a file's.
  bool names_a_folder() const { return path.empty() || ends_in_slash; }
  // These two are for one that is a file's.
  std::string shown_folder() const;
  std::string file_name() const;

  std::string scheme{};  // empty in ssh's [user@]host:path
  std::string host{};    // with its port, and ssh's user; or a bucket
  std::string path{};    // as it was written
  bool ends_in_slash = false;
  // The secrets.
  std::string credentials{};  // user:password
  std::string query{};
};

// A source as reports show it.
std::string without_secrets(const std::string& source);

// All but letters, digits, "-._~" and the characters in `kept`.
std::string percent_encoded(Bytes text, Bytes kept = "");
std::string percent_decoded(Bytes text);

}  // namespace dsverify::remote
