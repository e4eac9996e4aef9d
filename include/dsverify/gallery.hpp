// Pictures of a dataset, for the HTML report.
#pragma once

#include "dsverify/profile.hpp"

namespace dsverify {

struct Thumbnail {
  Location location;
  std::string problem;  // the finding's code, if the report names it
  std::string caption;
  std::string jpeg;  // empty if nothing of it can be shown
};

struct Gallery {
  std::vector<Thumbnail> thumbnails;  // damaged ones first
  Profile profile;                    // of a few hundred samples from all over the dataset
};

}  // namespace dsverify
