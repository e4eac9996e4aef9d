// KITTI's files of objects, with one image each, and its sets of images.
#include <cmath>

#include "core/base/text.hpp"
#include "core/io/path.hpp"
#include "formats/media/sample/boxes.hpp"
#include "meaning/conventions/conventions.hpp"
#include "meaning/conventions/lines.hpp"
#include "meaning/infer/vocabulary.hpp"

namespace dsverify::conventions {
namespace kitti {
namespace {

using namespace model;

// A line has a class, three numbers, a box, seven numbers of its place in space, and perhaps a score.
Labels read_objects(Bytes text, const Bounds& /*bounds*/) {
  constexpr size_t kBox = 3;
  return labels_in_lines(text, "a class and 14 numbers", [](const std::vector<Bytes>& words, Labels& labels) {
    const std::vector<double> numbers = finite_numbers_in(std::span(words).subspan(1));
    // A line of calibration is a name, a colon and numbers.
    if ((numbers.size() != 14 && numbers.size() != 15) || !std::isnan(real_in(words[0])) ||
        words[0].ends_with(':'))
      return false;
    const Box box =
        sample::box_between(numbers[kBox], numbers[kBox + 1], numbers[kBox + 2], numbers[kBox + 3]);
    // An object that no camera sees has four equal numbers.
    const bool has_box = box.width != 0 || box.height != 0 || box.x != box.y;
    if (words[0] != "DontCare") labels.add_object(words[0], has_box ? std::optional(box) : std::nullopt);
    return true;
  });
}

// For a file such as ImageSets/train.txt.
std::optional<Annotations> read_set(const Input& input) {
  const Bytes sets = io::folder_of(input.path);
  const auto folder = [&](Bytes split) { return io::join(io::join(io::folder_of(sets), split), "image_2"); };
  if (io::name_of(sets) != "ImageSets" || input.items.folder_at(folder("training")) == nullptr ||
      why_unreadable(input.start))
    return std::nullopt;
  Annotations annotations{.labels_objects = true, .without = file_without_lines};
  ReferenceSet& images = annotations.sets.emplace_back(ReferenceSet{
      .folder = folder(infer::split_of(io::name_of(input.path)) == "test" ? "testing" : "training"),
      .names_each_once = true});
  const std::string extension = input.items.usual_extension(*images.folder, ".png");
  for_each_line(input.file.read(0, kLargestList).bytes(), [&](const Line& line) {
    images.references.push_back(
        {.name = annotations.keep_name(std::string(image_stem(trimmed(line.text))) + extension),
         .row = static_cast<uint32_t>(images.references.size())});
  });
  return annotations;
}

}  // namespace
}  // namespace kitti

const model::Convention kKitti{.name = "kitti",
                               .title = "KITTI",
                               .layout = "KITTI",
                               .document_extensions = {"txt"},
                               .read_document = kitti::read_set,
                               .labels_extension = "txt",
                               .read_labels = kitti::read_objects,
                               .labels_every_sample = true};

}  // namespace dsverify::conventions
