#include "core/io/path.hpp"

#include <fnmatch.h>
#include <utf8proc.h>

#include <algorithm>
#include <cstdlib>
#include <memory>

namespace dsverify::io {
namespace {

bool matches(Bytes glob, Bytes path) {
  while (glob.ends_with('/')) glob.remove_suffix(1);
  const bool anchored = glob.find('/') != Bytes::npos;
  if (glob.starts_with("./")) glob.remove_prefix(1);
  if (glob.starts_with('/')) glob.remove_prefix(1);
  const std::string pattern(glob);
  for (; !path.empty(); path = folder_of(path)) {
    if (::fnmatch(pattern.c_str(), std::string(anchored ? path : name_of(path)).c_str(), 0) == 0) return true;
  }
  return false;
}

}  // namespace

std::string join(Bytes folder, Bytes name) {
  std::string path;
  path.reserve(folder.size() + 1 + name.size());
  path += folder;
  if (!folder.empty() && !name.empty() && !folder.ends_with('/')) path += '/';
  path += name;
  return path;
}

Bytes without_extension(Bytes path) {
  const auto last = std::find_if(path.rbegin(), path.rend(), [](char c) { return c == '.' || c == '/'; });
  return last != path.rend() && *last == '.' ? Bytes(path.begin(), last.base() - 1) : path;
}

Bytes folder_of(Bytes path) {
  const size_t slash = path.rfind('/');
  return path.substr(0, slash == Bytes::npos ? 0 : slash);
}

Bytes name_of(Bytes path) { return path.substr(path.rfind('/') + 1); }

std::string extension_of(Bytes path) {
  return ascii_lower(path.substr(std::min(without_extension(path).size() + 1, path.size())));
}

std::optional<Bytes> relative_to(Bytes folder, Bytes path) {
  if (folder.empty()) return path;
  if (path.size() <= folder.size() || !path.starts_with(folder) || path[folder.size()] != '/')
    return std::nullopt;
  return path.substr(folder.size() + 1);
}

bool stays_inside(Bytes path) {
  if (path.empty() || path.starts_with('/') || path.find('\0') != Bytes::npos) return false;
  for (; !path.empty(); path = folder_of(path)) {
    const Bytes name = name_of(path);
    if (name.empty() || name == "." || name == "..") return false;
  }
  return true;
}

std::string glob_of(Bytes path) {
  std::string glob = "/";
  for (const char character : path) {
    if (Bytes("*?[\\").find(character) != Bytes::npos) glob += '\\';
    glob += character;
  }
  return glob;
}

bool matches_any(const std::vector<std::string>& globs, Bytes path) {
  return std::any_of(globs.begin(), globs.end(), [&](Bytes glob) { return matches(glob, path); });
}

std::string composed(Bytes path) {
  const std::string text(path);
  const std::unique_ptr<utf8proc_uint8_t, decltype(&std::free)> normal(
      utf8proc_NFC(reinterpret_cast<const utf8proc_uint8_t*>(text.c_str())), &std::free);
  return normal ? reinterpret_cast<const char*>(normal.get()) : text;
}

}  // namespace dsverify::io
