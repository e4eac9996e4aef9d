#include "formats/manifest/checksum_list.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "core/base/text.hpp"
#include "core/io/path.hpp"

namespace dsverify::manifest {
namespace {

struct Fields {
  Bytes hex;
  Bytes name;
};

Fields split(Bytes line) {
  for (const Bytes tag : {"SHA256 (", "MD5 (", "SHA256(", "SHA2-256(", "MD5("}) {
    const size_t close = line.rfind(')');
    const size_t equals = line.rfind('=');
    if (line.starts_with(tag) && close != Bytes::npos && equals != Bytes::npos) {
      return {trimmed(line.substr(equals + 1)), line.substr(tag.size(), close - tag.size())};
    }
  }
  const size_t space = line.find_first_of(" \t");
  if (space == Bytes::npos) return {};
  Bytes name = line.substr(space + 1);
  if (name.starts_with(' ') || name.starts_with('*')) name.remove_prefix(1);
  return {line.substr(0, space), name};
}

// coreutils marks a line that has escapes, and escapes every backslash. So on an unmarked line a
// backslash is Windows' separator.
std::string path_of(Bytes name, bool escaped) {
  std::string path;
  for (size_t i = 0; i < name.size(); ++i) {
    if (name[i] != '\\') {
      path += name[i];
    } else if (escaped && ++i < name.size()) {
      path += name[i] == 'n' ? '\n' : name[i] == 'r' ? '\r' : name[i];
    } else {
      path += '/';
    }
  }
  while (path.starts_with("./")) path.erase(0, 2);
  return path;
}

}  // namespace

ChecksumList parse_checksum_list(Bytes text) {
  ChecksumList list;
  std::vector<std::pair<std::string, hash::Sha256>> files;
  const std::vector<Line> lines = lines_of(text);
  // A name can end in a space, but if all do, they came with a web page or an editor.
  const bool padded = std::all_of(lines.begin(), lines.end(), [](const Line& line) {
    return line.text.ends_with(' ') || line.text.ends_with('\t');
  });
  for (auto [number, line] : lines) {
    if (padded) line = trimmed(line);
    line.remove_prefix(line.find_first_not_of(" \t"));
    if (line.starts_with('#')) continue;
    const bool escaped = line.starts_with('\\');
    const Fields fields = split(line.substr(escaped ? 1 : 0));
    const std::string digest = from_hex(fields.hex).value_or("");
    const bool md5 = digest.size() == sizeof(hash::Md5);
    if (!md5 && digest.size() != sizeof(hash::Sha256)) {
      throw Damaged(
          fmt::format("it is neither a dsverify manifest nor a UTF-8 list of checksums: line {} has no "
                      "SHA-256 or MD5 and name",
                      number));
    }
    if (!files.empty() && md5 != list.md5)
      throw Damaged(fmt::format("line {} mixes MD5 with SHA-256", number));
    list.md5 = md5;
    auto& [path, checksum] = files.emplace_back(path_of(fields.name, escaped), hash::Sha256{});
    if (!io::stays_inside(path))
      throw Damaged(fmt::format("line {} names a path outside the dataset", number));
    digest.copy(checksum.data(), digest.size());
  }
  if (files.empty()) throw Damaged("it lists no files");

  std::sort(files.begin(), files.end());
  files.erase(std::unique(files.begin(), files.end()), files.end());
  list.contents.files.reserve(files.size());
  Bytes previous;
  for (const auto& [path, checksum] : files) {
    if (std::exchange(previous, path) == path) throw Damaged("it gives two checksums for " + path);
    list.contents.files.push_back(
        {.path = list.contents.paths.add(path), .size = kUnknownSize, .digest = checksum});
  }
  return list;
}

bool is_name_of_checksum_list(Bytes name) {
  constexpr auto kEndings =
      std::to_array<Bytes>({"sha256", "sha256sum", "sha256sums", "md5", "md5sum", "md5sums", "checksums"});
  std::string stem = ascii_lower(name);
  if (stem.ends_with(".txt")) stem.resize(stem.rfind('.'));
  return std::any_of(kEndings.begin(), kEndings.end(), [&](Bytes ending) { return stem.ends_with(ending); });
}

}  // namespace dsverify::manifest
