// Darknet's and YOLO's text files: lists of images, and a file of boxes for each image.
#pragma once

#include <string>
#include <vector>

#include "base/bytes.hpp"

namespace dsverify::sample {

struct BoxFile {
  bool blank = true;
  // Some line is a class and at least four numbers, as no caption or KITTI label is.
  bool looks_like_boxes = false;
  std::string failure;  // the first, with its line
  std::vector<int64_t> classes;
};

BoxFile read_boxes(Bytes text);

// Where an image's boxes may be: beside it, or under labels/ for images/.
std::vector<std::string> box_files_of(Bytes image_path);

// The paths, with forward slashes. Empty unless most lines name an image.
std::vector<std::string> read_image_list(Bytes text);

}  // namespace dsverify::sample
