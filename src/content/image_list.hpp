// Finds the files that a list of images means. Its paths start wherever its trainer was run, often
// on another machine, so the reading that finds the most of them is taken for all.
#pragma once

#include <set>

#include "dataset/dataset.hpp"

namespace dsverify::content {

struct ResolvedList {
  std::vector<const File*> present;
  // Relative to the dataset. What exists outside it is in neither.
  std::set<std::string> absent;
};

ResolvedList resolve_image_list(const Dataset& dataset, Bytes list_path,
                                const std::vector<std::string>& lines);

}  // namespace dsverify::content
