// The places that repair, sync and clean may write to.
#pragma once

#include <set>

#include "integrity/dataset/dataset.hpp"

namespace dsverify::recover {

// Where links take one of a dataset's paths, which need not exist.
struct Place {
  std::string on_disk;
  std::string in_dataset;  // the same path, if there is no link; empty if it is outside
};
Place place_of(const Dataset& dataset, Bytes path);

// On disk. A dataset that is one file may be named through a link, and then it is the file that is meant.
std::string real_path_of(const Dataset& dataset, Bytes path);

// The folder of version control that the path lies in, if that is there already. Nothing in it is changed.
std::optional<Bytes> untouchable_folder_of(const Dataset& dataset, Bytes path);

// Whether no folder has this path once the files and folders that are `going` have gone.
bool is_emptied(const Dataset& dataset, const std::string& path, const std::set<std::string>& going);

// Whether a folder on the way to it is a link.
bool lies_behind_link(const Dataset& dataset, Bytes path);

}  // namespace dsverify::recover
