// The versions that a dataset has been, or was on its way to be. A sync puts the new manifests in place
// first, so that a dataset which is stopped halfway says what it lacks. Until it has finished, a journal
// names copies of the old ones.
#pragma once

#include <algorithm>

#include "dataset/manifests.hpp"

namespace dsverify::recover {

// Its methods throw io::Error.
class History {
 public:
  // A manifest that cannot be read is passed over. So is a nested one of which `version` lists nothing.
  History(Run& run, const Manifests& version);

  const std::deque<Manifest>& manifests() const { return manifests_; }
  bool was_interrupted() const { return was_interrupted_; }
  // Whether these are the dataset's only manifests, and no sync is unfinished.
  bool ends_at(const Manifests& version) const;
  // The path of such a nested manifest, which is another dataset's.
  const std::optional<std::string>& stranger() const { return stranger_; }
  // Whether an unfinished sync may have left this large file half written.
  bool was_begun(const std::string& path) const {
    return std::binary_search(begun_.begin(), begun_.end(), path);
  }

  // The dataset is listed. `to_be_written` are the large files that differ.
  void begin(const Manifests& version, const std::vector<std::string>& to_be_written);
  void end() const;

 private:
  std::string path_of_copy(const Manifest& manifest) const;
  void read_journal();
  void remove_outdated_manifests(const Manifests& version) const;

  const Dataset& dataset_;
  std::string tmp_dir_;
  std::deque<Manifest> manifests_;
  std::vector<std::string> in_force_;  // their paths in the dataset
  bool was_interrupted_ = false;
  std::optional<std::string> stranger_;
  std::vector<std::string> begun_;  // sorted
};

}  // namespace dsverify::recover
