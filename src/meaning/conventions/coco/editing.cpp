#include <algorithm>

#include "meaning/conventions/coco/document.hpp"

namespace dsverify::conventions::coco {
namespace {

// Python takes 1.0 and 1 for the same id, and "1" for another.
std::pair<bool, std::string> id_in(const json::Value& item, const char* field) {
  const json::Value& id = json::field(item, field);
  return {id.IsString(), json::name_in(id)};
}

}  // namespace

Splices without(const io::Source& file, const model::Rows& rows) {
  std::set<std::pair<bool, std::string>> going;
  uint32_t row = 0;
  Splices splices = json::List{"images"}.without(file, [&](const json::Value& image) {
    const bool goes = image.IsObject() && rows.contains(row++);
    if (goes) going.insert(id_in(image, "id"));
    return goes;
  });
  const Splices of_annotations = json::List{"annotations"}.without(
      file, [&](const json::Value& annotation) { return going.contains(id_in(annotation, "image_id")); });
  splices.insert(splices.end(), of_annotations.begin(), of_annotations.end());
  std::ranges::sort(splices, {}, &Splice::begin);
  return splices;
}

}  // namespace dsverify::conventions::coco
