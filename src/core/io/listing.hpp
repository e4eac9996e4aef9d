#pragma once

#include <span>
#include <string>
#include <vector>

#include "core/io/file.hpp"
#include "core/io/path_tree.hpp"

namespace dsverify::io {

// Links can lead to one folder by this many paths before the listing gives up on it.
constexpr unsigned kMaxPathsToFolder = 1000;

// Everything below a folder, each list sorted by path.
struct Listing {
  struct Regular {
    Path path;
    Stamp stamp;
  };
  struct Oddity {
    enum class Kind { kUnreadable, kBrokenLink, kLoop, kSpecial };
    std::string path;
    Kind kind = Kind::kUnreadable;
    int error = 0;
  };

  PathTree paths;
  std::vector<Regular> files;
  std::vector<Path> folders;
  std::vector<Oddity> oddities;
  std::vector<Path> links;  // in no order; and all else too, where a folder does not say what its entries are
  uint64_t excluded = 0;    // how many files were passed over

  const Regular* find(Bytes path) const;
  // At any depth.
  std::span<const Regular> files_in(Bytes folder) const { return all_inside(files, folder, kItsPath); }
  bool has_files_in(Bytes folder) const { return !files_in(folder).empty(); }
};

struct ListingRules {
  // Whether a file or a folder is passed over. An excluded link counts as one file, and is not followed.
  std::function<bool(Bytes path)> excludes{};
  // Whether an excluded file of this name is counted.
  std::function<bool(Bytes name)> counts{};
  bool fresh_times = false;  // ask a server, and not the cache of its answers
};

// Follows links, as loaders do, except back to a folder that contains them. Opens no file.
// Throws Cancelled.
Listing list_tree(const std::string& root, const ListingRules& rules, const Monitor& monitor);

// Has the next `stat` of this name in an open folder, or of this path, give what its server knows now.
void refresh_times(int folder, const char* name);

}  // namespace dsverify::io
