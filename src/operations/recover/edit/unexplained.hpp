// Labels may go by the position or the number of their samples, and lie in a file of any form. So samples
// are taken out or renumbered only where each other file is known to hold no such labels.
#pragma once

#include <set>

#include "integrity/dataset/dataset.hpp"

namespace dsverify::recover {

// By its name alone: documents, programs, and what file managers and version control leave behind.
bool is_label_free(Bytes path);

// The same for a file on disk, which it may read. `sizes` are those of the sequences of samples that change.
// A table of classes has another number of lines, and none of them twice.
bool is_label_free(const std::string& path_on_disk, const std::set<uint64_t>& sizes);

struct Surroundings {
  std::set<uint64_t> sizes{};
  std::string own_output{};      // on disk: the quarantine, or the new database
  std::string changed_sample{};  // a file of the dataset that goes, if any does
  std::string changed_container{};
};

// A file or a folder beside the dataset that may hold its labels, or the other sides of its samples. Where
// the folder above is only a part too, as "train" and "images" are, it looks beside that as well.
std::optional<std::string> first_unexplained_beside(const Dataset& dataset, const Surroundings& surroundings);

}  // namespace dsverify::recover
