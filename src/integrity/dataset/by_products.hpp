// What version control and trainers leave in a dataset's folder. It changes while the data does not, so it
// is no part of the dataset unless a manifest lists it.
#pragma once

#include <functional>

#include "core/io/listing.hpp"

namespace dsverify {

// For the path of a file. It lies in .git, .hg or .svn, or is a cache of Ultralytics or of Hugging Face.
bool is_by_product(Bytes path);

// For the path of a file or a folder.
bool is_in_version_control(Bytes path);

// Those of one listing, which they must not outlive.
class ByProducts {
 public:
  // Takes them out of the listing.
  static ByProducts taken_from(io::Listing& listing);

  // Returns the files and folders that are `wanted` to the same listing, whose files may then move in memory.
  void put_back(io::Listing& listing, const std::function<bool(Bytes path)>& wanted);
  std::span<const io::Listing::Regular> files() const { return files_; }
  // Each cache and each folder of version control that still has a file here, in order.
  std::vector<std::string> names() const;

 private:
  std::vector<io::Listing::Regular> files_;
  std::vector<io::Path> folders_;
  std::vector<io::Listing::Oddity> oddities_;
};

}  // namespace dsverify
