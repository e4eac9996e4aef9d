// Pascal VOC's XML files, each of which describes one image, and its sets of images.
#include "core/base/text.hpp"
#include "core/base/xml.hpp"
#include "core/io/path.hpp"
#include "formats/media/sample/boxes.hpp"
#include "formats/media/sample/impostor.hpp"
#include "meaning/conventions/conventions.hpp"
#include "meaning/conventions/lines.hpp"
#include "meaning/infer/vocabulary.hpp"

namespace dsverify::conventions {

using namespace model;

namespace {

// The boxes of its parts are not its own.
std::optional<Box> box_of(const xml::Element& object) {
  // Tools for outlines and rotated boxes have elements of their own.
  if (!object.has("bndbox") && (object.has("polygon") || object.has("robndbox") || object.has("point")))
    return std::nullopt;
  const auto side = [&](Bytes name) { return real_in(object.child("bndbox").text_of(name)); };
  return sample::box_between(side("xmin"), side("ymin"), side("xmax"), side("ymax"));
}

// MIT's LabelMe has the same root, and outlines in place of boxes.
bool is_of_labelme(const xml::Element& root) {
  return !root.has("size") && (root.has("imagesize") || root.child("object").has("deleted"));
}

Labels read_xml(Bytes content, const Bounds& /*bounds*/) {
  const auto [root, failure] = xml::parse(content);
  const bool has_its_root =
      root.name == "annotation" || (failure && content.find("<annotation>") != Bytes::npos);
  if (failure && (has_its_root || !why_unreadable(content))) {
    Labels labels{.fit = has_its_root ? Labels::Fit::kShaped : Labels::Fit::kForeign};
    labels.flaws.add(
        {Cause::kBadAnnotation,
         Remark::of(Reason::kDoesNotParse, {"line " + std::to_string(failure->line), failure->why})});
    return labels;
  }
  if (!has_its_root || is_of_labelme(root)) return Labels::of_other_text(content, "a Pascal VOC file");
  const xml::Element& size = root.child("size");
  Labels labels{.fit = Labels::Fit::kSound,
                .stated = Size::of(real_in(size.text_of("width")), real_in(size.text_of("height"))),
                .image = std::string(io::name_of(with_forward_slashes(root.text_of("filename"))))};
  for (const xml::Element& object : root.children) {
    if (object.name == "object") labels.add_named_object(object.text_of("name"), box_of(object));
  }
  return labels;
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
  const std::string extension = images.folder ? input.items.usual_extension(*images.folder, ".jpg") : "";
  add_set(std::move(images), extension);
  if (!is_main || infer::split_of(name) == "test") return annotations;
  if (io::name_of(task) == "Segmentation") {
    const bool augmented = name.find("aug") != Bytes::npos || !has("SegmentationClass");
    const std::string masks = folder(augmented ? "SegmentationClassAug" : "SegmentationClass");
    add_set({.role = ReferenceSet::Role::kFiles, .folder = masks},
            input.items.usual_extension(masks, ".png"));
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
