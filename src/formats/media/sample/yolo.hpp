// Darknet's and YOLO's text files: a file of boxes for each image.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/base/bytes.hpp"
#include "dsverify/finding.hpp"

namespace dsverify::sample {

struct BoxFile {
  bool blank = true;
  // Some line is a class and at least four numbers, as no caption or KITTI label is.
  bool looks_like_boxes = false;
  std::string failure;  // the first, with its line
  std::optional<Box> failed_box;
  std::map<size_t, size_t> first_line_by_numbers;
  std::vector<std::pair<int64_t, std::optional<Box>>> objects;  // each with its class; an outline has no box
};

BoxFile read_boxes(Bytes text);

// Where an image's boxes may be: beside it, or under labels/ for images/.
std::vector<std::string> box_files_of(Bytes image_path);

}  // namespace dsverify::sample
