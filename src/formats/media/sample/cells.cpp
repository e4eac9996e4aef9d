#include "formats/media/sample/cells.hpp"

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

#include "formats/media/sample/atoms.hpp"
#include "formats/media/sample/builder.hpp"

namespace dsverify::sample {
namespace {

// The width, the height, the length of Pillow's name for the mode, that name, and the pixels.
Sample load_pixels(Bytes stored, Keep keep) {
  constexpr size_t kSizes = 12;
  constexpr auto kByteModes =
      std::to_array<Bytes>({"L", "P", "LA", "RGB", "HSV", "LAB", "RGBA", "RGBX", "CMYK"});
  Builder builder(keep);
  if (stored.size() < kSizes || load<uint32_t>(stored, 8) > stored.size() - kSizes) {
    builder.fail(Remark{Reason::kUnlikeTheOthers});
    return std::move(builder.sample);
  }
  const Bytes mode = stored.substr(kSizes, load<uint32_t>(stored, 8));
  if (std::count(kByteModes.begin(), kByteModes.end(), mode) == 0)
    return {Sample::State::kUnsupported, "Pillow mode"};
  builder.add_array({mode.size(), load<uint32_t>(stored, 4), load<uint32_t>(stored, 0)},
                    Tensor::Form::kInterleavedBytes, stored.substr(kSizes + mode.size()));
  return std::move(builder.sample);
}

// Pillow opens these, and no decoder here does: ICO, PCX, Photoshop, QOI, DDS and Targa.
bool is_rare_image(Bytes content) {
  using namespace std::string_view_literals;
  constexpr std::array kStarts = {"\0\0\1\0"sv, "\x0A\x05\x01"sv, "8BPS"sv, "qoif"sv, "DDS "sv};
  return content.ends_with("TRUEVISION-XFILE.\0"sv) ||
         std::any_of(kStarts.begin(), kStarts.end(), [&](Bytes start) { return content.starts_with(start); });
}

std::vector<std::string> names_of_classes(const nlohmann::json& feature) {
  std::vector<std::string> names;
  if (!feature.contains("names") || !feature["names"].is_array()) return names;
  for (const nlohmann::json& name : feature["names"])
    names.push_back(name.is_string() ? name.get<std::string>() : "");
  return names;
}

void find_features(const nlohmann::json& feature, const std::string& path, HubFeatures& found) {
  if (feature.is_array() && !feature.empty()) return find_features(feature[0], path, found);
  if (!feature.is_object()) return;
  if (const auto type = feature.find("_type"); type != feature.end() && type->is_string()) {
    if (*type == "Image") found.images.insert(path);
    if (*type == "ClassLabel") found.class_labels[path] = names_of_classes(feature);
    if (feature.contains("feature")) find_features(feature["feature"], path, found);
    return;
  }
  const std::string prefix = path.empty() ? "" : path + ".";
  for (const auto& [name, field] : feature.items()) find_features(field, prefix + name, found);
}

}  // namespace

Sample load_cell(const Cell& cell, Keep keep) {
  if (cell.role == Role::kUnread)
    return {.state = Sample::State::kUnsupported, .remark = {Reason::kUnreadEncoding}};
  if (cell.role == Role::kPixels) return load_pixels(cell.bytes, keep);
  if (cell.role == Role::kBytes) return load_value(cell.bytes, keep);
  if (is_rare_image(cell.bytes)) return {Sample::State::kUnsupported, "rare image format"};
  Builder builder(keep);
  builder.require_image(cell.bytes);
  return std::move(builder.sample);
}

bool names_a_label(Bytes column) {
  constexpr auto kNames = std::to_array<Bytes>({"label", "labels", "target", "class", "class_id", "cls",
                                                "image/class/label", "image/object/class/label"});
  return std::count(kNames.begin(), kNames.end(), column) != 0;
}

bool names_an_image(Bytes column) {
  constexpr auto kWords = std::to_array<Bytes>({"image", "img", "jpg", "jpeg", "png", "mask"});
  const std::string name = ascii_lower(column);
  return std::any_of(kWords.begin(), kWords.end(),
                     [&](Bytes word) { return name.find(word) != Bytes::npos; });
}

bool names_a_text(Bytes column) {
  constexpr auto kWords =
      std::to_array<Bytes>({"text", "txt", "caption", "transcri", "word", "prompt", "label", "class"});
  const std::string name = ascii_lower(column);
  return std::ranges::any_of(kWords, [&](Bytes word) { return name.find(word) != Bytes::npos; });
}

bool names_classes_of_objects(Bytes column) {
  return column.starts_with("image/object/class/") || side_in_record(column) == Side::kClass;
}

int64_t integer_in(Bytes bytes, bool is_signed) {
  std::array<char, sizeof(int64_t)> widened{};
  if (is_signed && (bytes.back() & 0x80) != 0) widened.fill('\xFF');
  bytes.copy(widened.data(), widened.size());
  return static_cast<int64_t>(load<uint64_t>(view(widened), 0));
}

HubFeatures HubFeatures::parse(Bytes metadata) {
  if (json_nests_too_deeply(metadata)) return {};
  const auto document = nlohmann::json::parse(metadata, nullptr, false);
  const nlohmann::json::json_pointer features("/info/features");
  HubFeatures found;
  if (document.contains(features)) find_features(document[features], "", found);
  return found;
}

}  // namespace dsverify::sample
