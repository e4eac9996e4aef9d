// The transforms.json of NeRF, Instant NGP and Nerfstudio, with the pose of the camera for each image.
#include <algorithm>
#include <cmath>

#include "core/io/path.hpp"
#include "meaning/conventions/conventions.hpp"
#include "meaning/conventions/json.hpp"

namespace dsverify::conventions {
namespace nerf {
namespace {

using namespace model;
using json::field;

bool is_pose(const json::Value& matrix) {
  const auto is_finite = [](const json::Value& each) { return std::isfinite(json::number_in(each)); };
  const auto is_row = [&](const json::Value& row) {
    return json::items_in(row).size() == 4 && std::ranges::all_of(json::items_in(row), is_finite);
  };
  const std::span<const json::Value> rows = json::items_in(matrix);
  return (rows.size() == 3 || rows.size() == 4) && std::ranges::all_of(rows, is_row);
}

std::optional<Annotations> read(const Input& input) {
  const bool has_its_name =
      io::name_of(input.path) == "transforms.json" || io::name_of(input.path).starts_with("transforms_");
  if (const std::optional<Reason> why = why_unreadable(input.start); why && has_its_name)
    return only_flaw(Cause::kBadAnnotation, {*why});
  if (!input.is_declared && !has_its_name && input.start.find("\"transform_matrix\"") == Bytes::npos)
    return std::nullopt;
  // The size is the file's, unless a frame has its own.
  std::optional<double> width;
  std::optional<double> height;
  const auto take_size = [&](Bytes name, const json::Value& value) {
    if (name == "w" || name == "h") (name == "w" ? width : height) = json::number_in(value);
  };
  ImageList images(input, "file_path");
  return json::read_image_list(input, {"frames", take_size}, images, [&](const json::Value& frame) {
    const std::optional<Size> own =
        Size::of(json::number_in(field(frame, "w")), json::number_in(field(frame, "h")));
    Labels labels{
        .stated = own ? own : Size::of(width, height),
        .image = std::string(json::text_in(field(frame, "file_path"))),
        .files = {json::text_in(field(frame, "depth_file_path")), json::text_in(field(frame, "mask_path"))}};
    if (!is_pose(field(frame, "transform_matrix")) && !is_pose(field(frame, "transform_matrix_start")))
      labels.flaws.add({Cause::kBadAnnotation,
                        Remark::of(Reason::kWrongField,
                                   {"transform_matrix", "three or four rows of four finite numbers"})});
    return labels;
  });
}

}  // namespace
}  // namespace nerf

const model::Convention kNerf{.name = "nerf",
                              .title = "NeRF",
                              .layout = "NeRF",
                              .document_extensions = {"json"},
                              .read_document = nerf::read};

}  // namespace dsverify::conventions
