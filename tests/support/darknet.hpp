// Darknet's cfg files. Each ends inside its last [yolo] section, so that options can be added to that.
#pragma once

#include <string>

namespace dsverify::test {

// For one class, at 416x416, with four images in a step.
std::string small_darknet_cfg();
// The architecture of YOLOv4 for 80 classes, at 608x608, with eight images in a step.
std::string yolov4_cfg();

}  // namespace dsverify::test
