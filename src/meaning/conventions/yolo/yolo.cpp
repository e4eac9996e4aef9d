#include "meaning/conventions/yolo/yolo.hpp"

#include <fmt/format.h>

#include "core/io/path.hpp"
#include "meaning/conventions/conventions.hpp"
#include "meaning/conventions/darknet/darknet.hpp"

namespace dsverify::conventions {

using namespace model;

std::string yolo::boxes_for_folder(Bytes image, Bytes folder_of_images) {
  const std::string folder = fmt::format("/{}/", folder_of_images);
  std::string path = fmt::format("/{}.txt", io::without_extension(image));
  if (const size_t at = path.rfind(folder); at != Bytes::npos) path.replace(at, folder.size(), "/labels/");
  return path.substr(1);
}

std::string yolo::boxes_of(Bytes image) { return boxes_for_folder(image, "images"); }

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

namespace {

std::optional<Annotations> read_by_extension(const Input& input) {
  const std::string extension = io::extension_of(input.path);
  if (extension == "data") return darknet::read_data_file(input);
  if (extension == "cfg") return darknet::read_cfg(input);
  return extension == "ndjson" ? yolo::read_records(input) : yolo::read_configuration(input);
}

}  // namespace

const Convention kYolo{.name = "yolo",
                       .title = "YOLO",
                       .layout = "Darknet or YOLO",
                       .document_extensions = {"yaml", "yml", "ndjson", "data", "cfg"},
                       .read_document = read_by_extension,
                       .labels_extension = "txt",
                       .read_labels = yolo::read_boxes,
                       .numbers_classes = true};

}  // namespace dsverify::conventions
