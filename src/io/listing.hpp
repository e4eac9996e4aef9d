#pragma once

#include <string>
#include <vector>

#include "base/arena.hpp"
#include "io/file.hpp"

namespace dsverify::io {

// Links can lead to one folder by this many paths before the listing gives up on it.
constexpr unsigned kMaxPathsToFolder = 1000;

// Everything below a folder, each list sorted by path.
struct Listing {
  struct Regular {
    Bytes path;
    Stamp stamp;
  };
  struct Oddity {
    enum class Kind { kUnreadable, kBrokenLink, kLoop, kSpecial };
    std::string path;
    Kind kind = Kind::kUnreadable;
    int error = 0;
  };

  Arena names;
  std::vector<Regular> files;
  std::vector<std::string> folders;
  std::vector<Oddity> oddities;

  const Regular* find(Bytes path) const;
  bool has_files_in(Bytes folder) const;  // at any depth
};

// Follows links, as loaders do, except back to a folder that contains them. Opens no file.
// Throws Cancelled.
Listing list_tree(const std::string& root, const std::vector<std::string>& excludes, const Monitor& monitor);

}  // namespace dsverify::io
