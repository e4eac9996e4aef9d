#pragma once

#include "core/io/listing.hpp"
#include "meaning/model/convention.hpp"

namespace dsverify::conventions::yolo {

// The data.yaml of YOLOv5 and its successors.
std::optional<model::Annotations> read_configuration(const model::Input& input);
// Ultralytics' .ndjson.
std::optional<model::Annotations> read_records(const model::Input& input);
model::Labels read_boxes(Bytes text, const model::Bounds& bounds);
// Under labels/ for the last folder of this name, and otherwise beside the image.
std::string boxes_for_folder(Bytes image, Bytes folder_of_images);
// The same for images/.
std::string boxes_of(Bytes image);
// Under cache="disk", Ultralytics saves the pixels of each image beside it.
bool is_cache_of_pixels(const io::Listing& listing, Bytes path);

// The path itself if it is absolute.
std::string under(Bytes top, const std::string& written);
// The file or the folder of images that a configuration means by a path under its `top`. Unless it
// `may_lose_names`, all of a relative path has to be there.
std::optional<std::string> locate(const model::Input& input, Bytes top, const std::string& written,
                                  bool may_lose_names);
// Whether a path leads to something that is no part of the dataset.
bool lies_outside(const model::Input& input, const std::string& written);
bool has_images_below(const model::Items& items, Bytes path);

}  // namespace dsverify::conventions::yolo
