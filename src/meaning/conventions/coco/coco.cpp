// COCO's JSON: detection, keypoints, panoptic and captions. It is read as a stream, and 48 bytes are kept of
// each annotation.
#include <algorithm>

#include "core/base/sort.hpp"
#include "core/io/path.hpp"
#include "meaning/conventions/coco/document.hpp"
#include "meaning/conventions/conventions.hpp"
#include "meaning/conventions/unreadable.hpp"
#include "meaning/infer/vocabulary.hpp"

namespace dsverify::conventions {

using namespace model;

namespace coco {
namespace {

bool has_coco_name(Bytes name) {
  constexpr auto kStarts = std::to_array<Bytes>(
      {"instances_", "captions_", "person_keypoints_", "panoptic_", "stuff_", "image_info_", "lvis_"});
  return name.find("coco") != Bytes::npos ||
         std::any_of(kStarts.begin(), kStarts.end(), [&](Bytes start) { return name.starts_with(start); });
}

bool starts_as_coco(Bytes start) {
  constexpr auto kKeys =
      std::to_array<Bytes>({"\"images\"", "\"annotations\"", "\"categories\"", "\"licenses\""});
  return std::any_of(kKeys.begin(), kKeys.end(), [&](Bytes key) { return start.find(key) != Bytes::npos; });
}

// Other formats have captions_train.json, but none of these.
bool must_be_coco(Bytes name) {
  const bool is_of_a_split = infer::says(name, infer::sense::kSplit);
  return (is_of_a_split && (name.starts_with("instances_") || name.starts_with("person_keypoints_"))) ||
         name.ends_with("annotations.coco.json");
}

bool marks_objects(const Document& document) {
  return std::any_of(document.objects.begin(), document.objects.end(),
                     [](const Object& object) { return object.image != kNoId && object.category != kNoId; });
}

// By what has been read of it, which need not be all.
bool is_coco(const Document& document, Bytes name) {
  const bool names_images =
      std::any_of(document.images.begin(), document.images.end(),
                  [](const Image& image) { return image.id != kNoId && !image.name.empty(); });
  if (names_images) return true;
  if (document.failure)
    return marks_objects(document) || must_be_coco(name) || (has_coco_name(name) && document.failure->cut);
  return marks_objects(document) && (must_be_coco(name) || (document.has_images && document.images.empty()));
}

class Rules {
 public:
  Rules(const Document& document, Annotations& annotations)
      : document_(document),
        annotations_(annotations),
        images_(document.images),
        categories_(document.categories),
        uses_(document.categories.size()) {}

  void apply(std::optional<uint64_t> classes) {
    take_images();
    take_masks();
    for (const Bytes list : document_.lists_with_strays)
      annotations_.flaws.add({Cause::kBadAnnotation, Remark::of(Reason::kNotAnObject, {}),
                              "an item of its " + std::string(list)});
    for (const Bytes field : document_.fields_that_are_no_lists)
      annotations_.flaws.add(
          {Cause::kBadAnnotation, Remark::of(Reason::kWrongField, {std::string(field), "a list"})});
    for (size_t i = 0; i < document_.categories.size(); ++i)
      check_id(categories_, i, document_.categories[i].id, document_.categories[i].name);
    for (const Object& object : document_.objects) check_object(object);
    if (!document_.has_categories && marks_objects(document_))
      annotations_.flaws.add({Cause::kBadAnnotation, Remark::of(Reason::kLacksField, {"categories"})});
    compare_images();
    compare_boxes();
    compare_outlines();
    check_sizes_of_masks();
    check_ids_of_objects();
    count_labels(classes);
  }

 private:
  std::string text_of(Id id) const { return document_.text_of(id); }

  void check_id(const IdIndex& index, size_t place, Id id, Bytes subject) {
    if (index.find(id) == place) return;
    annotations_.flaws.add(
        {Cause::kBadAnnotation,
         id == kNoId ? Remark{Reason::kLacksField, "id"} : Remark{Reason::kRepeatedId, text_of(id)},
         std::string(subject)});
  }

  void take_images() {
    ReferenceSet& set = annotations_.sets.emplace_back(ReferenceSet{.names_each_once = true});
    for (const Image& image : document_.images) {
      check_id(images_, set.references.size(), image.id, image.name);
      if (image.id != kNoId && images_.find(image.id) != set.references.size()) {
        annotations_.without = nullptr;
        annotations_.why_not_editable = Reason::kSharedImageId;
      }
      if (image.name.empty())
        annotations_.flaws.add({Cause::kBadAnnotation, Remark::of(Reason::kLacksField, {"file_name"}),
                                "image " + text_of(image.id)});
      set.references.push_back({.name = image.name,
                                .split = image.split,
                                .stated = image.size,
                                .row = static_cast<uint32_t>(set.references.size())});
    }
  }

  void take_masks() {
    if (document_.masks.empty()) return;
    ReferenceSet& set = annotations_.sets.emplace_back(ReferenceSet{ReferenceSet::Role::kOtherMasks});
    for (const auto& [id, name] : document_.masks) {
      if (const std::optional<size_t> image = images_.find(id))
        set.references.push_back({.name = name, .partner_of = static_cast<uint32_t>(*image)});
    }
  }

  void add(const Object& object, Flaw flaw) {
    flaw.image = images_.find(object.image);
    flaw.subject = object.id != kNoId ? "annotation " + text_of(object.id) : "an annotation";
    if (flaw.image) flaw.subject.append(" of ").append(document_.images[*flaw.image].name);
    if (object.box_state == Object::BoxState::kRead) flaw.box = object.as_box();
    annotations_.flaws.add(std::move(flaw));
  }

  void reject(const Object& object, Remark why) { add(object, {Cause::kBadAnnotation, std::move(why)}); }

  Remark unresolved(const std::string& field, Id id) const {
    return id == kNoId ? Remark{Reason::kLacksField, field}
                       : Remark::of(Reason::kUnresolvedId, {field, text_of(id)});
  }

  void check_object(const Object& object) {
    using Kind = Object::Kind;
    const std::optional<size_t> image = images_.find(object.image);
    if (!image && object.kind != Kind::kSegment) return reject(object, unresolved("image_id", object.image));
    if (object.id == kNoId && object.kind != Kind::kPanoptic) reject(object, {Reason::kLacksField, "id"});
    const bool categorised = object.kind == Kind::kPlain || object.kind == Kind::kSegment;
    if (categorised && document_.has_categories &&
        (object.category != kNoId || !document_.categories.empty()))
      check_category(object);
    if (object.id == 0 && object.kind == Kind::kPlain)
      add(object, {Cause::kOddAnnotation, Remark::of(Reason::kZeroId, {})});
    if (object.has_bad_polygon) add(object, {Cause::kOddAnnotation, {Reason::kBadPolygon}});
    switch (object.box_state) {
      case Object::BoxState::kAbsent:
      case Object::BoxState::kRotated: return;
      case Object::BoxState::kMalformed: return reject(object, {Reason::kMalformedBox});
      case Object::BoxState::kNotFinite: return reject(object, {Reason::kBoxNotFinite});
      case Object::BoxState::kRead:
        if (std::optional<Flaw> flaw =
                flaw_of_box(object.as_box(), image ? document_.images[*image].size : std::nullopt))
          add(object, std::move(*flaw));
    }
  }

  void check_category(const Object& object) {
    const std::optional<size_t> category = categories_.find(object.category);
    if (!category) return reject(object, unresolved("category_id", object.category));
    ++uses_[*category];
    // Each keypoint is x, y and a visibility.
    const uint64_t due = uint64_t{3} * document_.categories[*category].keypoints;
    if (object.keypoint_values != 0 && due != 0 && object.keypoint_values != due &&
        !object.has_other_keypoints)
      reject(object, Remark::of(Reason::kKeypointCount,
                                {std::to_string(object.keypoint_values), std::to_string(due)}));
  }

  // Captions need no sizes, but a few images without one are a mistake.
  void compare_images() {
    const auto unsized = std::count_if(document_.images.begin(), document_.images.end(),
                                       [](const Image& image) { return !image.size; });
    if (unsized == 0 || 2 * static_cast<size_t>(unsized) >= document_.images.size()) return;
    for (const Image& image : document_.images) {
      if (!image.size)
        annotations_.flaws.add({Cause::kOddAnnotation, Remark::of(Reason::kLacksField, {"width and height"}),
                                std::string(image.name)});
    }
  }

  void compare_boxes() {
    constexpr size_t kFewestToCompare = 3;
    size_t boxes = 0;
    float largest = 0;
    for (const Object& object : document_.objects) {
      if (object.box_state != Object::BoxState::kRead) continue;
      ++boxes;
      largest = std::max(largest, *std::max_element(object.box.begin(), object.box.end()));
    }
    if (boxes >= kFewestToCompare && largest > 0 && largest <= 1)
      annotations_.flaws.add({Cause::kOddAnnotation, Remark::of(Reason::kNormalisedBoxes, {})});
    if (2 * boxes <= document_.objects.size()) return;
    for (const Object& object : document_.objects) {
      if (object.kind == Object::Kind::kPlain && object.box_state == Object::BoxState::kAbsent)
        add(object, {Cause::kOddAnnotation, Remark::of(Reason::kLacksField, {"bbox"})});
    }
  }

  // pycocotools stops at making a mask of none.
  void compare_outlines() {
    const auto outlined =
        std::ranges::count_if(document_.objects, [](const Object& object) { return object.has_outline; });
    if (2 * static_cast<size_t>(outlined) <= document_.objects.size()) return;
    for (const Object& object : document_.objects) {
      if (object.kind == Object::Kind::kPlain && !object.has_outline)
        add(object, {Cause::kOddAnnotation, Remark::of(Reason::kLacksField, {"segmentation"})});
    }
  }

  void check_sizes_of_masks() {
    for (const MaskSize& mask : document_.mask_sizes) {
      const std::optional<size_t> image = images_.find(mask.image);
      const std::optional<Size> due = image ? document_.images[*image].size : std::nullopt;
      if (due && due != mask.size)
        add({.id = mask.annotation, .image = mask.image},
            {Cause::kOddAnnotation,
             Remark::of(Reason::kStatedSize, {"its segmentation", mask.size.text(), due->text()})});
    }
  }

  // A segment's id is its colour, which other images use too.
  void check_ids_of_objects() {
    const auto counts = [](const Object& object) {
      return object.id != kNoId && object.kind != Object::Kind::kSegment;
    };
    std::vector<Id> ids;
    ids.reserve(document_.objects.size());
    for (const Object& object : document_.objects) {
      if (counts(object)) ids.push_back(object.id);
    }
    parallel::sort(std::span(ids), std::less());
    if (std::adjacent_find(ids.begin(), ids.end()) == ids.end()) return;
    std::vector<bool> seen(ids.size());
    for (const Object& object : document_.objects) {
      if (!counts(object)) continue;
      auto&& was_seen =
          seen[static_cast<size_t>(std::lower_bound(ids.begin(), ids.end(), object.id) - ids.begin())];
      if (was_seen) reject(object, {Reason::kRepeatedId, text_of(object.id)});
      was_seen = true;
    }
  }

  // Ids may be sparse, and loaders number them afresh. So it is their count that is bounded.
  void count_labels(std::optional<uint64_t> classes) {
    uint64_t used = 0;
    for (size_t i = 0; i < uses_.size(); ++i) {
      if (uses_[i] == 0) continue;
      const Category& category = document_.categories[i];
      if (!category.name.empty()) annotations_.ids_of_classes.emplace(category.name, text_of(category.id));
      annotations_.labels[document_.name_of(category)] += uses_[i];
      ++used;
    }
    if (classes && used > *classes)
      annotations_.flaws.add({Cause::kListedLabel, {Reason::kCategoriesInUse, std::to_string(used)}});
  }

  const Document& document_;
  Annotations& annotations_;
  IdIndex images_;
  IdIndex categories_;
  std::vector<uint64_t> uses_;  // of each category
};

// Training does without these fields. LVIS has an evaluator of its own, which needs no iscrowd.
void note_what_evaluation_lacks(const Document& document, Bytes name, Annotations& annotations) {
  const auto note = [&](const std::string& field, bool (*has_it)(const Object&)) {
    const auto lacking = std::ranges::count_if(document.objects, [&](const Object& object) {
      return object.kind == Object::Kind::kPlain && object.box_state == Object::BoxState::kRead &&
             !has_it(object);
    });
    if (lacking != 0)
      annotations.flaws.add(
          {Cause::kOddAnnotation, Remark::of(Reason::kNeededToEvaluate, {std::to_string(lacking), field})});
  };
  note("number for an id",
       [](const Object& object) { return object.id >= kLowestInteger || object.id == kNoId; });
  note("area", [](const Object& object) { return object.has_area; });
  if (!name.starts_with("lvis")) note("iscrowd", [](const Object& object) { return object.has_crowd_flag; });
}

void note_oddities(const Document& document, Bytes name, Annotations& annotations) {
  note_what_evaluation_lacks(document, name, annotations);
  for (const auto& [length, field] : document.other_lists) {
    if (length > 1 && (length == document.images.size() || length == document.objects.size()))
      annotations.by_position = field;
  }
  if (must_be_coco(name) && document.objects.empty() &&
      infer::says(name, infer::sense::kTrain | infer::sense::kVal))
    annotations.flaws.add({Cause::kOddAnnotation, Remark::of(Reason::kLacksField, {"annotations"})});
}

std::optional<Annotations> read(const Input& input) {
  const Bytes name = io::name_of(input.path);
  const bool promised = has_coco_name(name) || input.is_declared;
  if (const std::optional<Reason> why = why_unreadable(input.start))
    return promised ? std::optional(only_flaw(Cause::kBadAnnotation, {*why})) : as_unreadable(input);
  if (!promised && !starts_as_coco(input.start)) return std::nullopt;

  Annotations annotations{.labels_objects = true, .without = without};
  const Document document = Document::read(input.file, annotations);
  if (!is_coco(document, name) && !input.is_declared && !(document.failure && is_named_for_a_loader(input))) {
    if (!must_be_coco(name) || (document.has_images && document.images.empty())) return std::nullopt;
    return only_flaw(Cause::kSkipped,
                     Remark::of(Reason::kNotOfFormat, {"a COCO file with a list of images"}));
  }
  if (document.failure) return only_flaw(document.failure->as_flaw().cause, document.failure->remark);
  if (!document.has_images) return only_flaw(Cause::kBadAnnotation, {Reason::kLacksField, "images"});
  json::refuse_byte_order_mark(input.start, annotations.flaws);
  Rules(document, annotations).apply(input.classes);
  if (input.sink != nullptr) show_labels(document, input.file, *input.sink);
  // Panoptic masks lie in the folder that has the file's name.
  if (const Bytes folder = io::without_extension(input.path);
      annotations.sets.size() > 1 && input.items.folder_at(folder) != nullptr)
    annotations.sets[1].folder = folder;
  note_oddities(document, name, annotations);
  return annotations;
}

}  // namespace
}  // namespace coco

const Convention kCoco{.name = "coco",
                       .title = "COCO",
                       .layout = "COCO",
                       .document_extensions = {"json"},
                       .read_document = coco::read};

}  // namespace dsverify::conventions
