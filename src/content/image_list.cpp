#include "content/image_list.hpp"

#include <algorithm>
#include <filesystem>

#include "io/path.hpp"

namespace dsverify::content {
namespace {

constexpr size_t kLinesTried = 200;
constexpr size_t kMostDroppedFolders = 16;

// A line's path is what remains after its first folders, below a base.
struct Reading {
  Bytes base;
  size_t dropped = 0;

  std::string path_of(Bytes line) const {
    for (size_t i = 0; i < dropped; ++i) line.remove_prefix(line.find('/') + 1);
    return std::filesystem::path(io::join(base, line)).lexically_normal();
  }
};

Reading best_reading(const io::Listing& listing, Bytes folder, const std::vector<std::string>& lines) {
  Reading best{folder};
  size_t most = 0;
  for (size_t dropped = 0; dropped <= kMostDroppedFolders; ++dropped) {
    for (const Bytes base : {folder, io::folder_of(folder), Bytes()}) {
      const Reading reading{base, dropped};
      size_t found = 0;
      for (size_t i = 0; i < lines.size(); i += divide_up(lines.size(), kLinesTried))
        found += listing.find(reading.path_of(lines[i])) != nullptr ? 1U : 0U;
      if (found > most) std::tie(best, most) = std::pair(reading, found);
    }
  }
  return best;
}

}  // namespace

ResolvedList resolve_image_list(const Dataset& dataset, Bytes list_path,
                                const std::vector<std::string>& lines) {
  const Bytes folder = io::folder_of(list_path);
  const Reading reading = best_reading(dataset.listing, folder, lines);
  ResolvedList list;
  for (const std::string& line : lines) {
    const std::string path = reading.path_of(line);
    if (const File* file = dataset.listing.find(path)) {
      list.present.push_back(file);
      continue;
    }
    const std::string as_written = line.starts_with('/') ? line : dataset.on_disk(io::join(folder, line));
    if (!io::Stamp::of(dataset.on_disk(path)) && !io::Stamp::of(as_written)) list.absent.insert(path);
  }
  return list;
}

}  // namespace dsverify::content
