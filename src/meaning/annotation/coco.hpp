// COCO's JSON: detection, keypoints, panoptic and captions.
#pragma once

#include "meaning/annotation/annotations.hpp"

namespace dsverify::annotation {

// Null if it is some other JSON. It is read as a stream, and 48 bytes are kept of each annotation.
std::optional<Annotations> read_coco(const Input& input);

}  // namespace dsverify::annotation
