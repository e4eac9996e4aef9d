#include "formats/media/sample/yolo.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/base/text.hpp"

namespace dsverify::sample {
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
  return Box{numbers[1] - numbers[3] / 2, numbers[2] - numbers[4] / 2, numbers[3], numbers[4], true};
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

}  // namespace

BoxFile read_boxes(Bytes text) {
  BoxFile file;
  for (const Line& line : lines_of(text)) {
    const std::vector<double> numbers = numbers_in(line.text);
    const std::string complaint = complaint_about(numbers);
    file.blank = false;
    file.first_line_by_numbers.try_emplace(numbers.size(), line.number);
    file.looks_like_boxes =
        file.looks_like_boxes || (numbers.size() >= 5 && numbers[0] == std::floor(numbers[0]));
    if (complaint.empty()) {
      file.objects.emplace_back(static_cast<int64_t>(numbers[0]), box_in(numbers));
    } else if (file.failure.empty()) {
      file.failure = fmt::format("line {} {}", line.number, complaint);
      file.failed_box = box_in(numbers);
    }
  }
  return file;
}

std::vector<std::string> box_files_of(Bytes image_path) {
  const std::string beside = std::string(image_path.substr(0, image_path.rfind('.'))) + ".txt";
  std::vector<std::string> paths{beside};
  for (const Bytes folder : {"/images/", "/JPEGImages/"}) {
    std::string path = "/" + beside;
    if (const size_t at = path.rfind(folder); at != Bytes::npos)
      paths.push_back(path.replace(at, folder.size(), "/labels/").substr(1));
  }
  return paths;
}

}  // namespace dsverify::sample
