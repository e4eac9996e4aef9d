// The lists of WIDER FACE: a line with an image, one with its number of faces, and a line for each.
// RetinaFace's have # before the image, and no number.
#include <algorithm>

#include "core/base/text.hpp"
#include "meaning/conventions/conventions.hpp"
#include "meaning/conventions/image_list.hpp"
#include "meaning/conventions/lines.hpp"

namespace dsverify::conventions {
namespace wider {
namespace {

using namespace model;

// Empty if the line names none.
Bytes image_in(Bytes line) {
  line = trimmed(line);
  line = trimmed(line.substr(line.starts_with('#') ? 1 : 0));
  return is_image_name(line) ? line : "";
}

std::vector<double> numbers_in(Bytes line) { return finite_numbers_in(fields_of(line, kBlanks)); }

bool starts_as_one(Bytes start) {
  const std::vector<Line> lines = lines_of(start);
  const auto has_box = [](const Line& line) { return numbers_in(line.text).size() >= 4; };
  return lines.size() > 1 && !image_in(lines[0].text).empty() &&
         (has_box(lines[1]) ||
          (lines.size() > 2 && numbers_in(lines[1].text).size() == 1 && has_box(lines[2])));
}

// `lines` are those after the image's own.
Labels labels_in(Bytes image, std::span<const Line> lines) {
  constexpr size_t kInvalid = 7;
  Labels labels{.image = std::string(image)};
  const std::optional<size_t> count =
      lines.empty() ? std::nullopt : parse_number<size_t>(trimmed(lines[0].text));
  if (count) lines = lines.subspan(1);
  // An image with no face has one line of zeros.
  if (count == 0U && lines.size() == 1) return labels;
  if (count && count != lines.size())
    labels.flaws.add({Cause::kBadAnnotation,
                      Remark::of(Reason::kBoxCount, {std::to_string(*count), std::to_string(lines.size())})});
  for (const Line& line : lines) {
    const std::vector<double> numbers = numbers_in(line.text);
    if (numbers.size() < 4) {
      labels.reject_object(Remark::of(Reason::kMalformedBox, {}));
    } else {
      const bool is_marked_invalid = count && numbers.size() > kInvalid && numbers[kInvalid] == 1;
      labels.add_object("face", is_marked_invalid
                                    ? std::nullopt
                                    : std::optional(Box{numbers[0], numbers[1], numbers[2], numbers[3]}));
    }
  }
  return labels;
}

std::optional<Annotations> read(const Input& input) {
  if (!starts_as_one(input.start)) return std::nullopt;
  if (input.file.size() > kLargestList) return only_flaw(Cause::kSkipped, {Reason::kTooLargeToLoad});
  const io::Chunk text = input.file.read(0, kLargestList);
  const std::vector<Line> lines = lines_of(text.bytes());
  const bool has_counts = lines.size() > 1 && numbers_in(lines[1].text).size() == 1;
  ImageList images(input, "image");
  for (auto first = lines.begin(), end = first; first != lines.end(); first = end) {
    end = std::find_if(first + 1, lines.end(), [](const Line& line) { return !image_in(line.text).empty(); });
    Labels labels = labels_in(image_in(first->text), {first + 1, end});
    if (has_counts && (first + 1 == end || numbers_in(first[1].text).size() != 1))
      labels.flaws.add({Cause::kBadAnnotation, Remark::of(Reason::kLacksField, {"number of faces"})});
    images.add(labels);
  }
  return images.finish();
}

}  // namespace
}  // namespace wider

const model::Convention kWider{.name = "wider",
                               .title = "WIDER FACE",
                               .layout = "WIDER FACE",
                               .document_extensions = {"txt"},
                               .read_document = wider::read};

}  // namespace dsverify::conventions
