#include "meaning/annotation/voc.hpp"

#include <cmath>
#include <pugixml.hpp>

#include "core/base/text.hpp"
#include "core/io/path.hpp"
#include "formats/media/sample/folders.hpp"
#include "formats/media/sample/impostor.hpp"
#include "meaning/annotation/names.hpp"

namespace dsverify::annotation {
namespace {

// The folder of XML files, and that of their images.
constexpr auto kVocFolders = std::to_array<std::pair<Bytes, Bytes>>({{"Annotations", "JPEGImages"},
                                                                     {"Annotations", "Data"},
                                                                     {"Annotations", "Images"},
                                                                     {"Annotations", "images"},
                                                                     {"annotations", "images"},
                                                                     {"annotations/xmls", "images"},
                                                                     {"labels", "images"},
                                                                     {"xmls", "images"}});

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

// With its dot. Loaders add the same one to every id.
std::string usual_extension(const io::Listing& listing, Bytes folder, Bytes otherwise) {
  std::map<Bytes, uint64_t> counts = {{otherwise, 0}};
  const auto files = listing.files_in(folder);
  for (size_t i = 0; i < files.size(); i += divide_up(files.size(), 101)) {
    const Bytes name = files[i].path.name();
    if (sample::has_image_extension(name)) ++counts[name.substr(name.rfind('.'))];
  }
  return std::string(std::max_element(counts.begin(), counts.end(), [](const auto& a, const auto& b) {
                       return a.second < b.second;
                     })->first);
}

// Null unless each line is an id alone. The lists of single classes, of actions and of layouts have a number
// too.
std::optional<std::vector<Bytes>> ids_in(Bytes text) {
  std::vector<Bytes> ids;
  size_t with_more = 0;
  for (const Line& line : lines_of(text)) {
    const Bytes id = ids.emplace_back(trimmed(line.text));
    const size_t space = id.find_last_of(" \t");
    with_more +=
        (space != Bytes::npos && parse_number<int>(id.substr(space + 1))) || sample::has_image_extension(id)
            ? 1U
            : 0U;
  }
  return 2 * with_more < ids.size() ? std::optional(std::move(ids)) : std::nullopt;
}

}  // namespace

VocFile read_voc_file(Bytes content) {
  pugi::xml_document document;
  const pugi::xml_parse_result result = document.load_buffer(content.data(), content.size());
  if (result.status == pugi::status_out_of_memory) throw std::bad_alloc();
  const pugi::xml_node root = document.child("annotation");
  VocFile file{.is_voc = !root.empty()};
  if (!result || root.empty()) {
    const std::optional<Reason> impostor = sample::impostor(content);
    file.flaws.add({Cause::kBadAnnotation,
                    impostor ? Remark{*impostor}
                    : result ? Remark{Reason::kNotOfFormat, "a Pascal VOC file"}
                             : Remark::of(Reason::kDoesNotParse,
                                          {"byte " + std::to_string(result.offset), result.description()})});
    return file;
  }
  file.stated = Size::of(number_in(root.child("size"), "width"), number_in(root.child("size"), "height"));
  for (size_t number = 1; const pugi::xml_node& object : root.children("object")) {
    if (const Bytes name = trimmed(object.child_value("name")); !name.empty()) file.labels.emplace_back(name);
    if (std::optional<Flaw> flaw = flaw_of_object(object, file.stated)) {
      flaw->subject = "object " + std::to_string(number);
      file.flaws.add(std::move(*flaw));
    }
    ++number;
  }
  return file;
}

std::vector<std::string> images_of_voc_file(Bytes path) {
  const std::string stem = "/" + std::string(path.substr(0, path.rfind('.')));
  std::vector<std::string> stems = {stem.substr(1)};
  for (const auto& [annotations, images] : kVocFolders) {
    const size_t at = stem.rfind("/" + std::string(annotations) + "/");
    if (at != Bytes::npos)
      stems.push_back(std::string(stem).replace(at + 1, annotations.size(), images).substr(1));
  }
  return stems;
}

std::optional<Annotations> read_image_set(const Input& input, const io::Listing& listing) {
  const Bytes task = io::folder_of(input.path);
  const Bytes sets = io::name_of(task) == "ImageSets" ? task : io::folder_of(task);
  const Bytes name = io::name_of(input.path);
  const bool is_set =
      name.find("train") != Bytes::npos || !sample::split_of(name).empty() || name == "default.txt";
  const auto folder = [&](Bytes child) { return io::join(io::folder_of(sets), child); };
  if (io::name_of(sets) != "ImageSets" || !is_set ||
      !(listing.has_files_in(folder("JPEGImages")) || listing.has_files_in(folder("Annotations"))))
    return std::nullopt;
  const io::Chunk text = input.file.read(0, kLargestVocFile * 64);
  const std::optional<std::vector<Bytes>> ids =
      why_unreadable(text.bytes()) ? std::nullopt : ids_in(text.bytes());
  if (!ids) return std::nullopt;

  Annotations annotations{.convention = kVoc, .labels_objects = true};
  const auto add_set = [&](ReferenceSet::Role role, const std::string& where, const std::string& extension) {
    ReferenceSet& set = annotations.sets.emplace_back(
        ReferenceSet{.role = role, .folder = where, .names_each_once = role == ReferenceSet::Role::kImages});
    for (uint32_t row = 0; row < ids->size(); ++row)
      set.references.push_back({.name = annotations.keep_name(std::string((*ids)[row]) + extension),
                                .partner_of = row,
                                .row = row});
  };
  const std::string images = folder(
      listing.has_files_in(folder("JPEGImages")) || !listing.has_files_in(folder("images")) ? "JPEGImages"
                                                                                            : "images");
  add_set(ReferenceSet::Role::kImages, images, usual_extension(listing, images, ".jpg"));
  if (sole_split(name) == "test") return annotations;
  // Its masks are paired with their images by their folder.
  if (io::name_of(task) == "Segmentation") {
    const bool augmented =
        name.find("aug") != Bytes::npos || !listing.has_files_in(folder("SegmentationClass"));
    const std::string masks = folder(augmented ? "SegmentationClassAug" : "SegmentationClass");
    add_set(ReferenceSet::Role::kFiles, masks, usual_extension(listing, masks, ".png"));
  } else {
    add_set(ReferenceSet::Role::kFiles, folder("Annotations"), ".xml");
  }
  return annotations;
}

}  // namespace dsverify::annotation
