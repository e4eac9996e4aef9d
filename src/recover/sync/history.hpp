// The versions that a dataset has been, or was on its way to be. A sync puts the new manifests in place
// first, so that a dataset which is stopped halfway says what it lacks. Until it has finished, a journal
// names copies of the old ones.
#pragma once

#include "dataset/manifests.hpp"

namespace dsverify::recover {

// Its methods throw io::Error.
class History {
 public:
  // A manifest that cannot be read is passed over.
  explicit History(Run& run);

  const std::deque<Manifest>& manifests() const { return manifests_; }
  bool was_interrupted() const { return was_interrupted_; }
  // Whether these are the dataset's only manifests, and no sync is unfinished.
  bool ends_at(const Manifests& version) const;

  void begin(const Manifests& version);
  void end() const;

 private:
  std::string path_of_copy(const Manifest& manifest) const;
  void read_journal(const std::string& tmp_dir);

  const Dataset& dataset_;
  std::deque<Manifest> manifests_;
  std::vector<std::string> in_force_;  // their paths in the dataset
  bool was_interrupted_ = false;
};

}  // namespace dsverify::recover
