#include "integrity/remote/address.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/base/text.hpp"
#include "core/io/path.hpp"

namespace dsverify::remote {
namespace {

bool is_letter_or_digit(char c) { return is_digit(c) || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }

// Where the credentials end, if there are any. A password may have a slash that its owner did not escape.
size_t end_of_credentials(Bytes rest) {
  const Bytes authority = rest.substr(0, rest.find_first_of("/?#"));
  if (authority.find('@') != Bytes::npos) return authority.rfind('@');
  const size_t colon = authority.rfind(':');
  const bool has_sound_port =
      colon == Bytes::npos || authority.ends_with(']') || parse_number<uint16_t>(authority.substr(colon + 1));
  return has_sound_port ? Bytes::npos : rest.find('@');
}

Address parse_url(Bytes scheme, Bytes rest) {
  Address address{ascii_lower(scheme)};
  if (const size_t end = end_of_credentials(rest); end != Bytes::npos && address.scheme != "ssh") {
    address.credentials = rest.substr(0, end);
    rest.remove_prefix(end + 1);
  }
  if (address.scheme != "s3" && address.scheme != "ssh" && address.scheme != "hf") {
    rest = rest.substr(0, rest.find('#'));
    const size_t mark = std::min(rest.find('?'), rest.size());
    address.query = rest.substr(mark);
    rest = rest.substr(0, mark);
  }
  address.host = rest.substr(0, rest.find('/'));
  address.path = rest.substr(address.host.size());
  return address;
}

// As in rsync, the colon has to come before any slash.
std::optional<Address> parse_host_and_path(Bytes text) {
  const size_t bracket = text.find("]:");
  const size_t colon =
      bracket != Bytes::npos && text.find('[') < text.find(':') ? bracket + 1 : text.find(':');
  if (colon == 0 || colon == Bytes::npos || text.find('/') < colon) return std::nullopt;
  const Bytes path = text.substr(colon + 1);
  return Address{.host = std::string(text.substr(0, colon)), .path = std::string(path.empty() ? "." : path)};
}

}  // namespace

std::optional<Address> Address::parse(const std::string& text) {
  const size_t colon = text.find(':');
  if (colon == Bytes::npos || io::Stamp::of(text)) return std::nullopt;
  const Bytes before = Bytes(text).substr(0, colon);
  const bool is_url = colon != 0 && text.compare(colon, 3, "://") == 0 &&
                      std::all_of(before.begin(), before.end(), is_letter_or_digit);
  std::optional<Address> address =
      is_url ? parse_url(before, Bytes(text).substr(colon + 3)) : parse_host_and_path(text);
  while (address && address->path.ends_with('/') && (is_url || address->path != "/")) {
    address->path.pop_back();
    address->ends_in_slash = true;
  }
  return address;
}

std::string Address::origin() const { return scheme.empty() ? host + ":" : scheme + "://" + host; }

std::string Address::shown_folder() const {
  if (path.find('/') == Bytes::npos) return origin() + ".";
  const std::string folder(io::folder_of(path));
  return origin() + (folder.empty() && scheme.empty() ? "/" : folder);
}

std::string Address::file_name() const {
  return is_http() ? percent_decoded(io::name_of(path)) : std::string(io::name_of(path));
}

std::string without_secrets(const std::string& source) {
  const std::optional<Address> address = Address::parse(source);
  return address && !address->scheme.empty() ? address->shown() + (address->ends_in_slash ? "/" : "")
                                             : source;
}

std::string percent_encoded(Bytes text, Bytes kept) {
  std::string encoded;
  for (const char c : text) {
    const bool is_plain =
        is_letter_or_digit(c) || Bytes("-._~").find(c) != Bytes::npos || kept.find(c) != Bytes::npos;
    encoded += is_plain ? std::string(1, c) : fmt::format("%{:02X}", static_cast<uint8_t>(c));
  }
  return encoded;
}

std::string percent_decoded(Bytes text) {
  std::string decoded;
  while (!text.empty()) {
    const std::optional<std::string> byte =
        text[0] == '%' && text.size() >= 3 ? from_hex(text.substr(1, 2)) : std::nullopt;
    decoded += byte.value_or(std::string(1, text[0]));
    text.remove_prefix(byte ? 3 : 1);
  }
  return decoded;
}

}  // namespace dsverify::remote
