#pragma once

#include "core/io/listing.hpp"
#include "meaning/model/convention.hpp"

namespace dsverify::conventions::yolo {

// The data.yaml of YOLOv5 and its successors.
std::optional<model::Annotations> read_configuration(const model::Input& input);
// Under labels/ for images/, and otherwise beside the image.
std::string boxes_of(Bytes image);
// Under cache="disk", Ultralytics saves the pixels of each image beside it.
bool is_cache_of_pixels(const io::Listing& listing, Bytes path);

}  // namespace dsverify::conventions::yolo
