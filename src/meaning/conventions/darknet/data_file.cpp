// A .data file, such as obj.data, names the lists of images and of classes.
#include <algorithm>

#include "core/base/text.hpp"
#include "core/io/path.hpp"
#include "meaning/conventions/darknet/darknet.hpp"
#include "meaning/conventions/yolo/yolo.hpp"

namespace dsverify::conventions::darknet {

using namespace model;

namespace {

// Beside the image, but for the folders of Pascal VOC and COCO.
std::string labels_of(Bytes image) {
  const std::string path = "/" + std::string(image);
  for (const Bytes coco : {"train2014", "val2014", "train2017", "val2017"}) {
    if (path.find("/images/" + std::string(coco) + "/") != Bytes::npos) return yolo::boxes_of(image);
  }
  return yolo::boxes_for_folder(image, "JPEGImages");
}

// The original Darknet, and the trainers that took over its files, look under labels/ for any images/.
constexpr Loader kDarknet{
    .name = "Darknet", .labels_of = labels_of, .labels_in_forks = yolo::boxes_of, .takes_cfg = true};

class DataFile {
 public:
  DataFile(const Input& input, Section options) : input_(input), options_(std::move(options)) {}

  std::optional<Annotations> read() {
    // A classifier's has `labels`, which it looks for in the paths of its images.
    const bool is_of_detector =
        (options_.text("classes") || (options_.text("train") && options_.text("names"))) &&
        !options_.text("labels");
    if (!is_of_detector && !input_.is_declared) return std::nullopt;
    if (!locate("train") && !is_meant_for_dataset()) return skipped_if_beside_images();

    annotations_.loader = &kDarknet;
    annotations_.bounds = {.configuration = std::string(input_.path),
                           .its_classes = static_cast<uint64_t>(std::max(options_.whole("classes", 0), 0.0)),
                           .numbers_in_line = 5};
    if (options_.text("classes") && annotations_.bounds.its_classes == 0)
      add(Cause::kBadAnnotation, Remark::of(Reason::kWrongField, {"classes", "a whole number from 1"}));
    if (!options_.text("train")) add(Cause::kBadAnnotation, Remark::of(Reason::kLacksField, {"train"}));
    if (locate("train") || is_absent("train"))
      annotations_.selections.push_back({"train", written("train"), locate("train")});
    if (locate("valid")) annotations_.selections.push_back({"val", written("valid"), locate("valid")});
    // Training reads it only with -map, and most such files are copied from one that names it.
    if (is_absent("valid"))
      add(Cause::kOddLayout, Remark::of(Reason::kNamedFileAbsent, {"valid", written("valid")}));
    if (without_byte_order_mark(input_.start) != input_.start)
      add(Cause::kOddAnnotation, {Reason::kMarkHidesFirstLine});
    read_names();
    return std::move(annotations_);
  }

 private:
  void add(Cause cause, Remark why) { annotations_.flaws.add({cause, std::move(why)}); }

  std::string written(Bytes key) const { return with_forward_slashes(options_.text(key).value_or("")); }

  // Its paths start wherever Darknet runs.
  std::optional<std::string> locate(Bytes key) const {
    return written(key).empty() ? std::nullopt
                                : yolo::locate(input_, "", written(key), /*may_lose_names=*/true);
  }

  bool is_absent(Bytes key) const {
    return options_.text(key) && !locate(key) && !yolo::lies_outside(input_, written(key));
  }

  const Folder& folder() const { return *input_.items.folder_at(io::folder_of(input_.path)); }

  // A copy of Darknet comes with such files for other datasets.
  bool is_meant_for_dataset() const {
    return input_.is_declared || io::name_of(input_.path) == "obj.data" ||
           count_data_files(input_.items) <= 1;
  }

  std::optional<Annotations> skipped_if_beside_images() const {
    if (!input_.items.has_images_in_subtree(folder())) return std::nullopt;
    return only_flaw(Cause::kSkipped, Remark::of(Reason::kNamedFileAbsent, {"train", written("train")}));
  }

  void read_names() {
    if (is_absent("names"))
      return add(Cause::kSplitMissing, Remark::of(Reason::kNamedFileAbsent, {"names", written("names")}));
    const std::string path = locate("names").value_or("");
    const Item* names = input_.items.find(path);
    if (names == nullptr) return;
    input_.reader.read(*names, [&](const io::Source& file) {
      const io::Chunk text = file.read(0, kLargestLabels);
      if (const std::optional<Reason> why = why_unreadable(text.bytes()))
        return annotations_.flaws.add({Cause::kBadAnnotation, {*why}, path});
      for (const Line& line : lines_of(text.bytes()))
        annotations_.class_names.emplace_back(trimmed(line.text));
      const uint64_t classes = annotations_.bounds.its_classes;
      if (classes == 0 || classes == annotations_.class_names.size()) return;
      add(Cause::kBadAnnotation,
          Remark::of(Reason::kNamesDiffer,
                     {std::to_string(classes), path, std::to_string(annotations_.class_names.size())}));
      // Either may be right, so no label is blamed, and `clean` takes out no image for it.
      annotations_.bounds.its_classes = 0;
    });
  }

  const Input& input_;
  Section options_;
  Annotations annotations_;
};

}  // namespace

ptrdiff_t count_data_files(Items& items) {
  return std::ranges::count_if(items.all(), [](const Item& item) { return item.name.ends_with(".data"); });
}

std::optional<Annotations> read_data_file(const Input& input) {
  // Any other file of this ending is as likely to be binary.
  if (const std::optional<Reason> why = why_unreadable(input.start))
    return io::name_of(input.path) == "obj.data" ? std::optional(only_flaw(Cause::kBadAnnotation, {*why}))
                                                 : std::nullopt;
  return DataFile(input, sections_of(input.start)[0]).read();
}

}  // namespace dsverify::conventions::darknet
