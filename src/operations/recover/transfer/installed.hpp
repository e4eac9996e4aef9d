// The version that a dataset is: the manifests that are in force in it.
#pragma once

#include "integrity/dataset/manifests.hpp"
#include "operations/recover/journal/step.hpp"
#include "operations/recover/journal/targets.hpp"

namespace dsverify::recover {

// Its methods throw io::Error.
class Installed {
 public:
  // If `next` is given, a nested manifest of which that version lists nothing is another dataset's.
  explicit Installed(Run& run, const Manifests* next = nullptr);

  // Those that can be read.
  const Manifests& manifests() const { return manifests_; }
  // The paths of all of them in the dataset.
  const std::vector<std::string>& paths() const { return paths_; }
  // The path of another dataset's manifest.
  const std::optional<std::string>& stranger() const { return stranger_; }

  // Whether these are the dataset's only manifests.
  bool is(const Manifests& version) const;
  // The files that they list, and that the listed dataset has.
  std::vector<Target> files() const;
  // For each step, whether all that it displaces is what they list. The dataset is listed.
  std::vector<bool> displaces_only_listed_bytes(const std::vector<Step>& steps) const;
  // Whether that holds for every one.
  bool lists_all_displaced_by(const std::vector<Step>& steps) const;

 private:
  Run& run_;
  Manifests manifests_;
  std::vector<std::string> paths_;
  std::optional<std::string> stranger_;
};

// The same for the same manifests in the same places. Empty if there are none.
std::string fingerprint_of(const Manifests& manifests);

}  // namespace dsverify::recover
