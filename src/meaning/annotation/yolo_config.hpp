// The data.yaml of YOLOv5 and its successors.
#pragma once

#include "meaning/annotation/annotations.hpp"

namespace dsverify::annotation {

constexpr Bytes kYolo = "YOLO";

struct YoloConfig {
  // A folder of images, or a list of them.
  struct Source {
    Bytes split;
    std::string path;
  };

  // Null if it is some other YAML.
  static std::optional<YoloConfig> read(Bytes name, Bytes content);
  // A longer file is past the limit, so no more of it has to be read.
  static constexpr uint64_t kMostBytesNeeded = 4 * kMiB + 1;

  bool is_main = false;  // by its name; a copy of a trainer has dozens for other datasets
  std::string root{};
  std::vector<Source> sources{};
  uint64_t classes = 0;                // zero if it has a fault
  bool names_classes = true;           // if not, it may be any trainer's
  uint64_t numbers_in_pose = 0;        // on each line of labels, if they are poses
  std::set<uint64_t> other_lengths{};  // of its lists, other than the names of classes
  Remark fault{};
  Remark past_limit{};  // if so, the other fields are not to be used
};

}  // namespace dsverify::annotation
