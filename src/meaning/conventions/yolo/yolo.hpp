#pragma once

#include "core/io/listing.hpp"
#include "meaning/model/convention.hpp"

namespace dsverify::conventions::yolo {

// The data.yaml of YOLOv5 and its successors.
std::optional<model::Annotations> read_configuration(const model::Input& input);
// Ultralytics' .ndjson.
std::optional<model::Annotations> read_records(const model::Input& input);
model::Labels read_boxes(Bytes text, const model::Bounds& bounds);
// Under labels/ for the last images/, and otherwise beside the image.
std::string boxes_of(Bytes image);
// Under cache="disk", Ultralytics saves the pixels of each image beside it.
bool is_cache_of_pixels(const io::Listing& listing, Bytes path);

}  // namespace dsverify::conventions::yolo
