#include "cli/listing.hpp"

namespace dsverify::cli {
namespace {

// As sha256sum writes it, so that `sha256sum --check` reads it back.
std::string checksum_line(const ListedItem& item) {
  std::string name;
  for (const char c : item.path)
    name += c == '\n' ? "\\n" : c == '\r' ? "\\r" : c == '\\' ? "\\\\" : std::string(1, c);
  return (name == item.path ? "" : "\\") + std::string(item.sha256) + "  " + name;
}

}  // namespace

std::string listing_line(const ListedItem& item, bool terminal) {
  if (!item.key)
    return terminal ? std::string(item.sha256) + "  " + printable(item.path) : checksum_line(item);
  return std::string(item.sha256) + "  " + (item.path.empty() ? "" : printable(item.path) + ":") +
         (item.database.empty() ? "" : printable(item.database) + "/") + printable(*item.key);
}

}  // namespace dsverify::cli
