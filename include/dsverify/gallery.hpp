// Pictures of a dataset, for the HTML report.
#pragma once

#include "dsverify/finding.hpp"
#include "dsverify/profile.hpp"

namespace dsverify {

struct Thumbnail {
  Location location;
  std::string problem;  // the finding's code, if the report names it
  std::string caption;
  std::string jpeg;  // empty if nothing of it can be shown

  // What a finding has to show on it. All is in the image's own pixels, after its EXIF rotation.
  struct Marks {
    Box image;
    std::optional<Box> box{};
    Box mask{};
    std::string mask_jpeg{};
  };
  std::optional<Marks> marks{};
  Severity severity = Severity::kError;  // of the problem
};

struct Gallery {
  struct Bad {
    Location location;
    Cause cause{};
  };

  std::vector<Thumbnail> thumbnails;  // damaged ones first
  Profile profile;                    // of a few hundred samples from all over the dataset
  // For the page to list and search. The caller takes them from Options::on_bad_item.
  std::vector<Bad> bad_items{};
  uint64_t bad_items_in_all = 0;
};

}  // namespace dsverify
