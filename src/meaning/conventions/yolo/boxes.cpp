// Darknet's and YOLO's text files, with the boxes of one image each.
#include <fmt/format.h>

#include <cmath>

#include "core/base/text.hpp"
#include "core/io/path.hpp"
#include "meaning/conventions/conventions.hpp"
#include "meaning/conventions/yolo/yolo.hpp"

namespace dsverify::conventions {

using namespace model;

namespace {

// What Ultralytics forgives in rounding.
constexpr double kTolerance = 0.01;

// Empty if any word is not a number.
std::vector<double> numbers_in(Bytes line) {
  std::vector<double> numbers;
  for (line = trimmed(line); !line.empty();) {
    const Bytes word = line.substr(0, line.find_first_of(" \t"));
    const std::optional<double> number = parse_number<double>(word);
    if (!number) return {};
    numbers.push_back(*number);
    line = trimmed(line.substr(word.size()));
  }
  return numbers;
}

// A line gives the box's centre.
std::optional<Box> box_in(const std::vector<double>& numbers) {
  if (numbers.size() != 5) return std::nullopt;
  return Box{.x = numbers[1] - numbers[3] / 2,
             .y = numbers[2] - numbers[4] / 2,
             .width = numbers[3],
             .height = numbers[4],
             .relative = true};
}

std::string complaint_about(const std::vector<double>& numbers) {
  if (numbers.size() < 5) return "is not a class and at least four numbers";
  if (!(numbers[0] >= 0 && numbers[0] < 1e15) || numbers[0] != std::floor(numbers[0]))
    return fmt::format("has the class {}", numbers[0]);
  for (size_t i = 1; i < numbers.size(); ++i) {
    // After the box, a pose has x, y and a visibility of 0, 1 or 2 for each keypoint.
    const bool visibility = numbers.size() % 3 == 2 && i > 4 && i % 3 == 1 && numbers[i] == 2;
    // YOLOv5-face marks an absent landmark with -1, and tracking sets put an id before the box.
    const bool marker = (i > 4 && numbers[i] == -1) ||
                        (i == 1 && numbers.size() == 6 && numbers[i] == std::floor(numbers[i]));
    if (!visibility && !marker && !(numbers[i] >= -kTolerance && numbers[i] <= 1 + kTolerance))
      return fmt::format("has the coordinate {}, outside 0 to 1", numbers[i]);
  }
  return "";
}

// Lower is graver.
using RankedFlaw = std::pair<int, Flaw>;

std::optional<RankedFlaw> flaw_of_line(const Line& line, const std::vector<double>& numbers,
                                       const Bounds& bounds) {
  const std::optional<Box> box = box_in(numbers);
  const auto flaw = [&](int rank, Cause cause, Remark remark) {
    return RankedFlaw{rank, {.cause = cause, .remark = std::move(remark), .box = box}};
  };
  if (const std::string complaint = complaint_about(numbers); !complaint.empty())
    return flaw(0, Cause::kDecodeFailed, {.detail = fmt::format("line {} {}", line.number, complaint)});
  // Six are a box and a confidence, as a prediction has.
  if (!bounds.configuration.empty() &&
      (bounds.numbers_in_line != 0 ? numbers.size() != bounds.numbers_in_line : numbers.size() == 6))
    return flaw(1, Cause::kBadAnnotation,
                Remark::of(Reason::kColumnCount,
                           {std::to_string(line.number), std::to_string(numbers.size()), bounds.configuration,
                            std::to_string(std::max<uint64_t>(bounds.numbers_in_line, 5))}));
  const auto label = static_cast<uint64_t>(numbers[0]);
  if (bounds.classes && label >= *bounds.classes)
    return flaw(2, Cause::kLabelRange, {Reason::kLabel, std::to_string(label)});
  if (bounds.its_classes != 0 && label >= bounds.its_classes)
    return flaw(2, Cause::kUndeclaredLabel,
                Remark::of(Reason::kLabelPastConfig, {std::to_string(label), bounds.configuration,
                                                      std::to_string(bounds.its_classes)}));
  std::optional<Flaw> odd = box ? flaw_of_box(*box, std::nullopt) : std::nullopt;
  return odd ? std::optional(flaw(3, Cause::kOddAnnotation, std::move(odd->remark))) : std::nullopt;
}

// It gets the first of its gravest flaws.
Labels read_boxes(Bytes text, const Bounds& bounds) {
  using Fit = Labels::Fit;
  const std::vector<Line> lines = lines_of(text);
  Labels labels{.fit = lines.empty() ? Fit::kBlank : Fit::kForeign};
  std::optional<RankedFlaw> gravest;
  for (const Line& line : lines) {
    const std::vector<double> numbers = numbers_in(line.text);
    std::optional<RankedFlaw> flaw = flaw_of_line(line, numbers, bounds);
    const bool is_sound = !flaw || flaw->second.cause != Cause::kDecodeFailed;
    // No caption and no label of KITTI's is a class and at least four numbers.
    if (numbers.size() >= 5 && numbers[0] == std::floor(numbers[0]))
      labels.fit = std::max(labels.fit, is_sound ? Fit::kSound : Fit::kShaped);
    if (is_sound) labels.classes.push_back(std::to_string(static_cast<uint64_t>(numbers[0])));
    if (flaw && (!gravest || flaw->first < gravest->first)) gravest = std::move(flaw);
  }
  if (gravest) labels.flaws.add(std::move(gravest->second));
  return labels;
}

}  // namespace

std::string yolo::boxes_of(Bytes image) {
  std::string path = fmt::format("/{}.txt", io::without_extension(image));
  for (const Bytes folder : {"/JPEGImages/", "/images/"}) {
    if (const size_t at = path.rfind(folder); at != Bytes::npos)
      return path.replace(at, folder.size(), "/labels/").substr(1);
  }
  return path.substr(1);
}

bool yolo::is_cache_of_pixels(const io::Listing& listing, Bytes path) {
  if (!path.ends_with(".npy")) return false;
  const std::string start = fmt::format("{}.", io::without_extension(path));
  bool has_image = false;
  for (auto file = io::first_from(listing.files, start, io::kItsPath);
       file != listing.files.end() && file->path.text().starts_with(start); ++file)
    has_image = has_image || image_stem(file->path.text()) == io::without_extension(path);
  // An image that shows only background has no file of boxes, but its folder of labels has others.
  const std::string boxes = boxes_of(path);
  return has_image &&
         (listing.find(start + "txt") != nullptr ||
          (io::folder_of(boxes) != io::folder_of(path) && listing.has_files_in(io::folder_of(boxes))));
}

const Convention kYolo{.name = "yolo",
                       .title = "YOLO",
                       .layout = "Darknet or YOLO",
                       .document_extensions = {"yaml", "yml"},
                       .read_document = yolo::read_configuration,
                       .labels_extension = "txt",
                       .read_labels = read_boxes,
                       .labels_of = yolo::boxes_of,
                       .numbers_classes = true};

}  // namespace dsverify::conventions
