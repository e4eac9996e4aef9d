// Pictures of a dataset with their labels, for the HTML report.
#pragma once

#include "dsverify/finding.hpp"
#include "dsverify/profile.hpp"

namespace dsverify {

struct Point {
  double x = 0;
  double y = 0;
};

// One thing that annotations say of a sample. In a Thumbnail, it lies in the pixels of the upright image.
struct Label {
  enum class Kind : uint8_t {
    kClass,  // of the whole sample
    kText,   // a transcription or a caption
    kObject,
    kArea,  // the pixels of a mask that have one value
  };
  // What the numbers mean until then.
  enum class Unit : uint8_t {
    kPixels,
    kFractions,
    kUnstated,  // a box of four numbers, which may as well be two corners
  };

  Kind kind = Kind::kObject;
  std::string name{};
  std::optional<Box> box{};
  std::vector<std::vector<Point>> outlines{};
  bool is_closed = true;
  std::vector<Point> points{};
  std::vector<Box> patches{};        // which together cover it
  std::optional<uint32_t> colour{};  // 0xRRGGBB, if it has one of its own
  Unit unit = Unit::kPixels;
};

struct Thumbnail {
  Location location;
  std::string split{};
  std::string problem{};                 // the finding's code, if the report names it
  Severity severity = Severity::kError;  // of the problem
  std::string caption{};
  std::string jpeg{};  // empty if nothing of it can be shown
  Box frame{};         // the upright image
  std::vector<Label> labels{};
  std::optional<Box> bad_box{};
  std::optional<Box> bad_mask{};        // the frame of one that does not fit
  std::vector<std::string> partners{};  // the JPEGs of its other images
};

struct Gallery {
  struct Bad {
    Location location;
    Cause cause{};
  };
  struct Copies {
    Thumbnail original;
    Thumbnail copy;
    bool is_exact = true;
  };

  std::vector<Thumbnail> thumbnails{};  // damaged ones first
  std::vector<Copies> leaks{};
  std::vector<Copies> duplicates{};
  std::map<std::string, SplitCounts> splits{};  // "" has the samples that are in none
  std::vector<std::string> classes{};           // in order, which gives each its colour
  std::string description{};                    // as YAML
  // Of a few hundred samples from all over the dataset, unless the report has one of them all.
  std::optional<Profile> profile{};
  // For the page to list and search. The caller takes them from Options::on_bad_item.
  std::vector<Bad> bad_items{};
  uint64_t bad_items_in_all = 0;
};

}  // namespace dsverify
