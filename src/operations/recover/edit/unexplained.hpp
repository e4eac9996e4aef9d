// Labels may go by the position or the number of their samples, and lie in a file of any form. So samples
// are taken out or renumbered only where each other file is known to hold no such labels.
#pragma once

#include "integrity/dataset/dataset.hpp"
#include "meaning/model/description.hpp"

namespace dsverify::recover {

// A dataset whose samples are about to change.
struct Surroundings {
  // Whether a file of the dataset, which no part names, is known to hold no labels. It may be read.
  bool explains(const std::string& path) const;
  // A file or a folder beside the dataset that may hold its labels, or the other sides of its samples, as a
  // path from the dataset. Where the folder above is only a part too, as "train" and "images" are, it looks
  // beside that as well.
  std::optional<std::string> first_unexplained_beside() const;

  const Dataset& dataset;
  const model::Description& description;
  std::set<uint64_t> sizes{};            // of the sequences of samples that change
  std::vector<std::string> own_files{};  // on disk: the description, and the quarantine or the new database
  std::string changed_sample{};          // a file of the dataset that goes, if any does
  std::string changed_container{};
};

// Names the path in the finding, with the lines of a description that would explain it.
void add_unexplained(Finding& finding, const std::string& path, bool may_be_rows);

}  // namespace dsverify::recover
