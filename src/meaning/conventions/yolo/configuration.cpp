// data.yaml chooses the images of each split, and bounds the classes of their boxes.
#include <algorithm>
#include <cmath>

#include "core/base/text.hpp"
#include "core/io/path.hpp"
#include "meaning/conventions/yolo/yolo.hpp"
#include "meaning/infer/readings.hpp"
#include "meaning/model/yaml.hpp"

namespace dsverify::conventions::yolo {

using namespace model;

namespace {

bool is_given(const YAML::Node& node) { return node.IsDefined() && !node.IsNull(); }

constexpr Loader kUltralytics{.name = "Ultralytics",
                              .extensions = " avif bmp heic jp2 jpeg jpg mpo png tif tiff webp ",
                              .shortest_side = 10,
                              .labels_of = boxes_of};

class ConfigurationReader {
 public:
  // A copy of a trainer has dozens of files for other datasets, but none of these names.
  explicit ConfigurationReader(const Input& input)
      : input_(input),
        is_main_(input.is_declared || io::name_of(input.path).starts_with("data.") ||
                 io::name_of(input.path).starts_with("dataset.")) {}

  std::optional<Annotations> read(Bytes content) {
    const auto has = [&](Bytes text) { return content.find(text) != Bytes::npos; };
    const bool has_own_name = input_.is_declared || io::name_of(input_.path) == "data.yaml";
    if (const std::optional<Reason> why = why_unreadable(content))
      return has_own_name ? std::optional(only_flaw(Cause::kBadAnnotation, {*why})) : std::nullopt;
    if (!is_main_ && !has("names") && !has("nc")) return std::nullopt;
    const bool looks_like_one =
        input_.is_declared ||
        (has("train:") && (has("names:") || has("\nnc:") || content.starts_with("nc:")));
    Remark fault{Reason::kNoYamlMapping};
    try {
      // Only the fields and their entries are read.
      if (const YAML::Node root = load_yaml(content, 2); root.IsMap()) return read_fields(root);
    } catch (const PastLimit& limit) {
      if (looks_like_one || has_own_name)
        return only_flaw(Cause::kSkipped, {Reason::kPastLimit, limit.what()});
    } catch (const YAML::Exception& error) {
      fault = Remark::of(Reason::kDoesNotParse, {"line " + std::to_string(error.mark.line + 1), error.msg});
    }
    if (!looks_like_one) return std::nullopt;
    return is_main_ ? only_flaw(Cause::kBadAnnotation, fault) : skipped_if_alone(fault);
  }

 private:
  // The only one in a folder that has images is probably meant for them.
  std::optional<Annotations> skipped_if_alone(const Remark& why) const {
    const std::span<Item> neighbours = input_.items.in(*input_.items.folder_at(io::folder_of(input_.path)));
    const auto is_yaml = [](const Item& item) {
      return item.name.ends_with(".yaml") || item.name.ends_with(".yml");
    };
    if (std::ranges::count_if(neighbours, is_yaml) > 1 ||
        !has_images_below(input_.items, io::folder_of(input_.path)))
      return std::nullopt;
    return only_flaw(Cause::kSkipped, why);
  }

  std::optional<Annotations> read_fields(const YAML::Node& root) {
    const bool names_classes = is_given(root["names"]) || is_given(root["nc"]);
    if (!names_classes && !is_main_) return std::nullopt;
    if (is_given(root["path"])) top_ = with_forward_slashes(root["path"].Scalar());
    add_selections(root["train"], "train");
    for (const char* key : {"val", "valid", "validation"}) add_selections(root[key], "val");
    add_selections(root["test"], "test");
    std::vector<Selection>& selections = annotations_.selections;
    if (selections.empty() || (!names_classes && !input_.is_declared && !has_boxes())) return std::nullopt;
    if (!is_main_ &&
        std::ranges::none_of(selections, [](const Selection& each) { return each.place.has_value(); }))
      return skipped_if_alone(
          Remark::of(Reason::kNoImagesAt, {std::string(selections[0].split), selections[0].written}));

    for (const char* key : {"train", "val"}) {
      if (is_main_ && !is_given(root[key]) && (Bytes(key) == "train" || !is_given(root["validation"])))
        refuse(Remark::of(Reason::kLacksField, {std::string(key) + ", which YOLO requires"}));
    }
    std::erase_if(selections, [&](const Selection& each) {
      return !each.place && lies_outside(input_, under_top(each.written));
    });
    if (is_main_) note_stale_path();
    if (!names_classes) refuse(Remark::of(Reason::kLacksField, {"names and no nc"}));
    annotations_.bounds.configuration = input_.path;
    read_classes(root["names"], root["nc"]);
    read_pose(root["kpt_shape"], root["flip_idx"]);
    for (const auto& field : root) {
      if (field.second.IsSequence() && field.first.Scalar() != "names")
        annotations_.unread_lengths.insert(field.second.size());
    }
    return std::move(annotations_);
  }

  void add_selections(const YAML::Node& node, Bytes split) {
    if (!is_given(node)) return;
    for (const YAML::Node& path :
         node.IsSequence() ? node.as<std::vector<YAML::Node>>() : std::vector{node}) {
      if (!path.IsScalar() || path.Scalar().empty()) continue;
      // Each is joined to `path`, which is thus repeated as an alias is.
      if (top_.size() + path.Scalar().size() > kLongestPath) throw PastLimit("4,096 bytes for a path");
      if ((size_of_paths_ += top_.size()) > kLargestExpandedYaml) throw PastLimit("8 MiB for its paths");
      const std::string written = with_forward_slashes(path.Scalar());
      // One that may be for another dataset has to keep all of its own path.
      if (seen_.emplace(split, written).second)
        annotations_.selections.push_back({split, path.Scalar(), locate(input_, top_, written, is_main_)});
    }
  }

  std::string under_top(const std::string& written) const { return under(top_, written); }

  bool has_boxes() const {
    Items& items = input_.items;
    return std::ranges::any_of(annotations_.selections, [&](const Selection& selection) {
      const Folder* folder = selection.place ? items.folder_at(*selection.place) : nullptr;
      return folder != nullptr && std::ranges::any_of(items.below(*folder), [&](const Item& item) {
               return item.is_image() && items.find(boxes_of(items.path_of(item))) != nullptr;
             });
    });
  }

  // A relative `path` starts wherever the trainer runs, so only its last name can be held to this folder's.
  void note_stale_path() {
    const Bytes folder = io::folder_of(input_.path);
    const Item* own = input_.items.find(input_.path);
    const auto is_there = [&](const std::string& path) {
      return input_.reader.leads_anywhere(path.starts_with('/') ? path : io::join(folder, path));
    };
    for (const Selection& each : annotations_.selections) {
      if (!each.place || each.split == "test" || own == nullptr || own->is_record) continue;
      const std::string written = each.written.substr(each.written.starts_with("../") ? 3 : 0);
      const std::string from_above = io::join("..", io::join(io::name_of(infer::normal_path(top_)), written));
      if (is_there(under_top(each.written)) || is_there(under_top(written)) ||
          (!top_.empty() && !top_.starts_with('/') && is_there(from_above)))
        continue;
      return annotations_.flaws.add(
          {Cause::kOddLayout, Remark::of(Reason::kStalePath, {top_.empty() ? std::string(each.split) : "path",
                                                              under_top(each.written), *each.place})});
    }
  }

  void refuse(Remark why) { annotations_.flaws.add({Cause::kBadAnnotation, std::move(why)}); }

  // As Ultralytics holds them.
  void read_classes(const YAML::Node& names, const YAML::Node& count) {
    constexpr double kMostClasses = 1e9;
    const uint64_t named = is_given(names) ? names.size() : 0;
    if (is_given(names) && named == 0)
      return refuse(Remark::of(Reason::kWrongField, {"names", "a list or a mapping of at least one class"}));
    const double stated = is_given(count) ? real_in(count.Scalar()) : static_cast<double>(named);
    if (count.IsDefined() &&
        (count.IsNull() || !(stated >= 1 && stated < kMostClasses) || stated != std::floor(stated)))
      return refuse(Remark::of(Reason::kWrongField, {"nc", "a whole number from 1"}));
    if (named != 0 && stated != static_cast<double>(named))
      return refuse(Remark::of(Reason::kClassCounts, {count.Scalar(), std::to_string(named)}));
    std::set<uint64_t> numbers;
    for (auto pair = names.begin(); named != 0 && names.IsMap() && pair != names.end(); ++pair) {
      const uint64_t number = parse_number<uint64_t>(pair->first.Scalar()).value_or(named);
      if (number >= named)
        return refuse(Remark::of(Reason::kLabelPastClasses, {pair->first.Scalar(), std::to_string(named)}));
      if (!numbers.insert(number).second)
        return refuse(Remark::of(Reason::kWrongField, {"names", "numbered from 0, each number once"}));
    }
    annotations_.bounds.its_classes = static_cast<uint64_t>(stated);
    annotations_.class_names.resize(named);
    size_t place = 0;
    for (auto each = names.begin(); named != 0 && each != names.end(); ++each, ++place) {
      annotations_
          .class_names[names.IsMap() ? parse_number<size_t>(each->first.Scalar()).value_or(0) : place] =
          names.IsMap() ? each->second.Scalar() : each->Scalar();
    }
  }

  void read_pose(const YAML::Node& shape, const YAML::Node& flips) {
    if (!is_given(shape)) return;
    const auto side = [&](size_t i) {
      return shape.IsSequence() && shape.size() == 2 ? shape[i].as<uint32_t>(0) : 0;
    };
    if (side(0) == 0 || (side(1) != 2 && side(1) != 3))
      return refuse(Remark::of(Reason::kWrongField, {"kpt_shape", "a number of keypoints, and then 2 or 3"}));
    annotations_.bounds.set_pose(side(0), side(1));
    if (!is_given(flips) || flips.size() == 0) return;
    const auto is_keypoint = [&](const YAML::Node& entry) { return entry.as<uint32_t>(side(0)) < side(0); };
    if (!flips.IsSequence() || flips.size() != side(0) ||
        !std::all_of(flips.begin(), flips.end(), is_keypoint))
      refuse(Remark::of(Reason::kWrongField,
                        {"flip_idx", "a list with an entry for each keypoint, counted from 0"}));
  }

  const Input& input_;
  bool is_main_;
  std::string top_;
  uint64_t size_of_paths_ = 0;
  std::set<std::pair<Bytes, std::string>> seen_;
  Annotations annotations_{.loader = &kUltralytics};
};

}  // namespace

std::optional<Annotations> read_configuration(const Input& input) {
  return ConfigurationReader(input).read(input.file.read(0, kMostYamlNeeded).bytes());
}

}  // namespace dsverify::conventions::yolo
