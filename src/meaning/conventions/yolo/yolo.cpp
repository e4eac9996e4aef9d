#include "meaning/conventions/yolo/yolo.hpp"

#include <fmt/format.h>

#include "core/io/path.hpp"
#include "meaning/conventions/conventions.hpp"

namespace dsverify::conventions {

using namespace model;

std::string yolo::boxes_of(Bytes image) {
  constexpr Bytes kImages = "/images/";
  std::string path = fmt::format("/{}.txt", io::without_extension(image));
  if (const size_t at = path.rfind(kImages); at != Bytes::npos) path.replace(at, kImages.size(), "/labels/");
  return path.substr(1);
}

bool yolo::is_cache_of_pixels(const io::Listing& listing, Bytes path) {
  if (!path.ends_with(".npy")) return false;
  const std::string start = fmt::format("{}.", io::without_extension(path));
  bool has_image = false;
  for (auto file = io::first_from(listing.files, start, io::kItsPath);
       file != listing.files.end() && file->path.text().starts_with(start); ++file)
    has_image = has_image || image_stem(file->path.text()) == io::without_extension(path);
  // An image that shows only background has no file of boxes, but its folder of labels has others.
  const std::string boxes = boxes_of(path);
  return has_image &&
         (listing.find(start + "txt") != nullptr ||
          (io::folder_of(boxes) != io::folder_of(path) && listing.has_files_in(io::folder_of(boxes))));
}

constexpr Loader kUltralytics{.name = "Ultralytics",
                              .extensions = " avif bmp heic jp2 jpeg jpg mpo png tif tiff webp ",
                              .shortest_side = 10,
                              .labels_of = yolo::boxes_of};

const Convention kYolo{.name = "yolo",
                       .title = "YOLO",
                       .layout = "Darknet or YOLO",
                       .document_extensions = {"yaml", "yml", "ndjson"},
                       .read_document =
                           [](const Input& input) {
                             return input.path.ends_with(".ndjson") ? yolo::read_records(input)
                                                                    : yolo::read_configuration(input);
                           },
                       .labels_extension = "txt",
                       .read_labels = yolo::read_boxes,
                       .loader = &kUltralytics,
                       .numbers_classes = true};

}  // namespace dsverify::conventions
