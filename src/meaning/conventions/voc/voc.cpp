// Pascal VOC's XML files, each of which describes one image, and its sets of images.
#include <cmath>
#include <pugixml.hpp>

#include "core/base/text.hpp"
#include "core/io/path.hpp"
#include "formats/media/sample/impostor.hpp"
#include "meaning/conventions/conventions.hpp"
#include "meaning/conventions/lines.hpp"
#include "meaning/infer/vocabulary.hpp"

namespace dsverify::conventions {

using namespace model;

namespace {

std::optional<double> number_in(const pugi::xml_node& parent, const char* name) {
  const std::optional<double> number = parse_number<double>(trimmed(parent.child_value(name)));
  return number && std::isfinite(*number) ? number : std::nullopt;
}

// The boxes of its parts are not its own.
std::optional<Flaw> flaw_of_object(const pugi::xml_node& object, std::optional<Size> image) {
  if (trimmed(object.child_value("name")).empty())
    return Flaw{Cause::kBadAnnotation, {Reason::kLacksField, "name"}};
  const pugi::xml_node box = object.child("bndbox");
  // Tools for outlines and rotated boxes have elements of their own.
  if (box.empty() && (!object.child("polygon").empty() || !object.child("robndbox").empty() ||
                      !object.child("point").empty()))
    return std::nullopt;
  const auto left = number_in(box, "xmin");
  const auto top = number_in(box, "ymin");
  const auto right = number_in(box, "xmax");
  const auto bottom = number_in(box, "ymax");
  if (!left || !top || !right || !bottom) return Flaw{Cause::kBadAnnotation, {Reason::kMalformedBox}};
  return flaw_of_box({*left, *top, *right - *left, *bottom - *top}, image);
}

// MIT's LabelMe has the same root, and outlines in place of boxes.
bool is_of_labelme(const pugi::xml_node& root) {
  return root.child("size").empty() &&
         (!root.child("imagesize").empty() || !root.child("object").child("deleted").empty());
}

Labels read_xml(Bytes content, const Bounds& /*bounds*/) {
  pugi::xml_document document;
  const pugi::xml_parse_result result = document.load_buffer(content.data(), content.size());
  if (result.status == pugi::status_out_of_memory) throw std::bad_alloc();
  const pugi::xml_node root = document.child("annotation");
  Labels labels;
  if (const std::optional<Reason> impostor = why_unreadable(content); impostor && root.empty()) {
    labels.fit = Labels::Fit::kBlank;
    labels.flaws.add({Cause::kBadAnnotation, {*impostor}});
  } else if (!result) {
    labels.fit = root.empty() ? Labels::Fit::kForeign : Labels::Fit::kShaped;
    labels.flaws.add(
        {Cause::kBadAnnotation,
         Remark::of(Reason::kDoesNotParse, {"byte " + std::to_string(result.offset), result.description()})});
  } else if (root.empty() || is_of_labelme(root)) {
    labels.flaws.add({Cause::kBadAnnotation, {Reason::kNotOfFormat, "a Pascal VOC file"}});
  } else {
    labels.fit = Labels::Fit::kSound;
  }
  if (labels.fit != Labels::Fit::kSound) return labels;
  labels.image = io::name_of(with_forward_slashes(trimmed(root.child_value("filename"))));
  labels.stated = Size::of(number_in(root.child("size"), "width"), number_in(root.child("size"), "height"));
  for (size_t number = 1; const pugi::xml_node& object : root.children("object")) {
    if (const Bytes name = trimmed(object.child_value("name")); !name.empty())
      labels.classes.emplace_back(name);
    if (std::optional<Flaw> flaw = flaw_of_object(object, labels.stated)) {
      flaw->subject = "object " + std::to_string(number);
      labels.flaws.add(std::move(*flaw));
    }
    ++number;
  }
  return labels;
}

// With its dot. Loaders add the same one to every id.
std::string usual_extension(Items& items, Bytes path, Bytes otherwise) {
  constexpr size_t kVoters = 101;
  std::map<Bytes, uint64_t> counts = {{otherwise, 0}};
  const Folder* folder = items.folder_at(path);
  const std::span<Item> files = folder != nullptr ? items.below(*folder) : std::span<Item>();
  for (size_t i = 0; i < files.size(); i += divide_up(files.size(), kVoters)) {
    if (sample::has_image_extension(files[i].name)) ++counts[files[i].name.substr(files[i].name.rfind('.'))];
  }
  const auto is_rarer = [](const auto& a, const auto& b) { return a.second < b.second; };
  return std::string(std::max_element(counts.begin(), counts.end(), is_rarer)->first);
}

struct ImageSet {
  // Null if its lines are the names of files, as in a list.
  static std::optional<ImageSet> parse(Bytes text) {
    ImageSet set;
    size_t with_numbers = 0;
    const std::vector<Line> lines = lines_of(text);
    for (const Line& line : lines) {
      const Bytes id = trimmed(line.text);
      if (sample::has_image_extension(id)) return std::nullopt;
      if (id.starts_with('#')) continue;
      const size_t space = id.find_last_of(" \t");
      with_numbers += space != Bytes::npos && parse_number<int>(id.substr(space + 1)) ? 1U : 0U;
      set.ids.emplace_back(id, static_cast<uint32_t>(&line - lines.data()));
    }
    set.has_numbers = 2 * with_numbers >= set.ids.size();
    for (auto& [id, row] : set.ids) id = id.substr(0, set.has_numbers ? id.find_first_of(" \t") : id.size());
    return set.ids.empty() ? std::nullopt : std::optional(std::move(set));
  }

  std::vector<std::pair<Bytes, uint32_t>> ids;  // each with its row
  bool has_numbers = false;  // after them, as the sets of single classes and of actions have
};

// For a file such as ImageSets/Main/train.txt.
std::optional<Annotations> read_image_set(const Input& input) {
  const Bytes task = io::folder_of(input.path);
  const Bytes sets = io::name_of(task) == "ImageSets" ? task : io::folder_of(task);
  const Bytes name = io::name_of(input.path);
  const auto folder = [&](Bytes child) { return io::join(io::folder_of(sets), child); };
  const auto has = [&](Bytes child) { return input.items.folder_at(folder(child)) != nullptr; };
  if (!input.is_declared && (io::name_of(sets) != "ImageSets" || !(has("JPEGImages") || has("Annotations"))))
    return std::nullopt;
  const io::Chunk text = input.file.read(0, kLargestList);
  const std::optional<ImageSet> image_set =
      why_unreadable(text.bytes()) ? std::nullopt : ImageSet::parse(text.bytes());
  if (!image_set) return std::nullopt;
  // The sets of DAVIS name videos, each of which is a folder.
  const auto is_first = [&](const Folder& each) { return io::name_of(each.path) == image_set->ids[0].first; };
  if (has("JPEGImages") &&
      std::ranges::any_of(input.items.subtree(*input.items.folder_at(folder("JPEGImages"))), is_first))
    return std::nullopt;

  const bool is_followed =
      input.is_declared || infer::says(name, infer::sense::kSplit) || name == "default.txt";
  const bool is_main = is_followed && !image_set->has_numbers;
  Annotations annotations{
      .labels_objects = is_main, .chooses_samples = is_main, .without = file_without_lines};
  const auto add_set = [&](ReferenceSet set, const std::string& extension) {
    for (const auto& [id, row] : image_set->ids)
      set.references.push_back({.name = annotations.keep_name(std::string(id) + extension),
                                .partner_of = static_cast<uint32_t>(set.references.size()),
                                .row = row});
    annotations.sets.push_back(std::move(set));
  };
  ReferenceSet images{.names_each_once = is_main, .may_be_absent = !is_main};
  if (has("JPEGImages") || has("images")) images.folder = folder(has("JPEGImages") ? "JPEGImages" : "images");
  const std::string extension = images.folder ? usual_extension(input.items, *images.folder, ".jpg") : "";
  add_set(std::move(images), extension);
  if (!is_main || infer::split_of(name) == "test") return annotations;
  if (io::name_of(task) == "Segmentation") {
    const bool augmented = name.find("aug") != Bytes::npos || !has("SegmentationClass");
    const std::string masks = folder(augmented ? "SegmentationClassAug" : "SegmentationClass");
    add_set({.role = ReferenceSet::Role::kFiles, .folder = masks},
            usual_extension(input.items, masks, ".png"));
  } else if (io::name_of(sets) == "ImageSets") {
    add_set({.role = ReferenceSet::Role::kFiles, .folder = folder("Annotations")}, ".xml");
  }
  return annotations;
}

}  // namespace

const Convention kVoc{.name = "voc",
                      .title = "Pascal VOC",
                      .layout = "Pascal VOC",
                      .document_extensions = {"txt"},
                      .read_document = read_image_set,
                      .labels_extension = "xml",
                      .read_labels = read_xml};

}  // namespace dsverify::conventions
