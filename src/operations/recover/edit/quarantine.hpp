// The folder that gets the original of each file that clean removes or rewrites, under the same path.
#pragma once

#include <set>

#include "integrity/dataset/dataset.hpp"

namespace dsverify::recover {

// Nothing in it is ever replaced. Its methods throw io::Error.
class Quarantine {
 public:
  // Throws UsageError if either lies inside the other.
  Quarantine(const Dataset& dataset, const std::string& folder);

  const std::string& folder() const { return folder_; }

  std::string place_for(const std::string& path) const;

  // For a folder of the dataset.
  void make_folder(Bytes path) const;
  // False if it has another file under that path, or a link on the way, so that the dataset's could be lost.
  bool can_take(const std::string& path) const;
  // Whether the dataset has the same file under that path as the quarantine has.
  bool is_as_it_was(const std::string& path) const;
  // Takes the file out of the dataset, if it is still there.
  void take(const std::string& path) const;
  // For a file that is about to be replaced. With kCopy, the two never share an inode.
  enum class By { kLink, kCopy };
  void keep(const std::string& path, By by) const;

  // These files are now clean's own work, made from originals that it holds. As long as nobody changes them,
  // a later clean loses nothing by replacing them.
  void note_written(const std::vector<std::string>& paths);

 private:
  bool has_original(const std::string& path) const;
  std::string mark_of(const std::string& path) const;

  const Dataset& dataset_;
  std::string folder_;
  std::string marks_entry_;
  std::set<std::string> marks_;
};

}  // namespace dsverify::recover
