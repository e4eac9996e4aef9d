// Darknet's and YOLO's text files, with the boxes of one image each. The rules are those of Ultralytics, but
// for the forms that only other trainers have.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/base/text.hpp"
#include "core/findings/causes.hpp"
#include "meaning/conventions/lines.hpp"
#include "meaning/conventions/yolo/yolo.hpp"

namespace dsverify::conventions::yolo {

using namespace model;

namespace {

// A class, a box by its middle, and perhaps more.
constexpr size_t kNumbersOfABox = 5;

// One line.
class Row {
 public:
  enum class Form {
    kBox,
    kPolygon,
    kPose,       // a box and its keypoints
    kLandmarks,  // the same, but -1 stands for one that is absent, as in YOLOv5-face
    kSix,        // a box after an id, or before a confidence
    kUnpaired,   // it has an odd count of coordinates
  };

  Row(const Line& line, const Bounds& bounds) : line_(std::to_string(line.number)), bounds_(bounds) {
    for (const Bytes word : fields_of(line.text, kBlanks)) numbers_.push_back(real_in(word));
    form_ = find_form();
  }

  Form form() const { return form_; }
  const std::vector<double>& numbers() const { return numbers_; }
  // No caption and no label of KITTI's is a class and at least four numbers.
  bool is_shaped() const {
    return numbers_.size() >= kNumbersOfABox &&
           std::ranges::none_of(numbers_, [](double each) { return std::isnan(each); }) &&
           numbers_[0] == std::floor(numbers_[0]);
  }

  Label label() const {
    Label label{.name = std::to_string(static_cast<uint64_t>(numbers_[0])), .unit = Label::Unit::kFractions};
    if (form_ == Form::kPolygon || form_ == Form::kUnpaired) {
      label.outlines = {points_in(std::span(numbers_).subspan(1))};
      return label;
    }
    const std::vector<double> numbers = bounded_numbers();
    label.box = Box{numbers[0] - numbers[2] / 2, numbers[1] - numbers[3] / 2, numbers[2], numbers[3]};
    label.points = points_in(std::span(numbers).subspan(4));
    // A keypoint that is not there is at 0, 0.
    std::erase_if(label.points, [](const Point& point) { return point.x == 0 && point.y == 0; });
    return label;
  }

  // The gravest.
  std::optional<Flaw> flaw() const {
    if (const std::string complaint = complaint_about_numbers(); !complaint.empty())
      return flaw(Cause::kDecodeFailed, {.detail = fmt::format("line {} {}", line_, complaint)});
    const uint64_t due = std::max<uint64_t>(bounds_.numbers_in_line, kNumbersOfABox);
    if (is_governed() && (bounds_.numbers_in_line != 0 ? numbers_.size() != due : form_ == Form::kSix))
      return flaw(Cause::kBadAnnotation,
                  Remark::of(Reason::kColumnCount, {line_, std::to_string(numbers_.size()),
                                                    bounds_.configuration, std::to_string(due)}));
    const auto label = static_cast<uint64_t>(numbers_[0]);
    if (bounds_.classes && label >= *bounds_.classes)
      return flaw(Cause::kLabelRange, {Reason::kLabel, std::to_string(label)});
    if (bounds_.its_classes != 0 && label >= bounds_.its_classes)
      return flaw(Cause::kUndeclaredLabel,
                  Remark::of(Reason::kLabelPastConfig, {std::to_string(label), bounds_.configuration,
                                                        std::to_string(bounds_.its_classes)}));
    if (is_governed() && bounds_.numbers_in_line == 0 &&
        (form_ == Form::kPose || form_ == Form::kLandmarks) && numbers_.size() != kNumbersOfAFace)
      return flaw(Cause::kOddAnnotation,
                  Remark::of(Reason::kPoseWithoutShape, {line_, bounds_.configuration}));
    if (form_ == Form::kUnpaired)
      return flaw(Cause::kOddAnnotation, {.detail = fmt::format("line {} {}", line_, kOddCount)});
    std::optional<Flaw> odd = form_ == Form::kBox ? flaw_of_box(box(), std::nullopt) : std::nullopt;
    return odd ? std::optional(flaw(Cause::kOddAnnotation, std::move(odd->remark))) : std::nullopt;
  }

 private:
  static constexpr size_t kNumbersOfAFace = 15;
  static constexpr Bytes kOddCount = "has an odd count of coordinates";

  bool is_governed() const { return !bounds_.configuration.empty(); }

  // After the box, a pose has x, y and a visibility of 0, 1 or 2 for each keypoint. The corners of a polygon
  // may be at 0 and 1 too.
  bool has_visibilities() const {
    bool has_a_two = false;
    for (size_t i = kNumbersOfABox + 2; i < numbers_.size(); i += 3) {
      if (numbers_[i] != 0 && numbers_[i] != 1 && numbers_[i] != 2) return false;
      has_a_two = has_a_two || numbers_[i] == 2;
    }
    return numbers_.size() % 3 == 2 && (has_a_two || numbers_.size() % 2 == 0);
  }

  Form find_form() const {
    const size_t size = numbers_.size();
    if (size <= kNumbersOfABox + 1) return size <= kNumbersOfABox ? Form::kBox : Form::kSix;
    if (bounds_.numbers_in_line != 0) return Form::kPose;
    if (std::count(numbers_.begin() + kNumbersOfABox, numbers_.end(), -1) >= 2) return Form::kLandmarks;
    return has_visibilities() ? Form::kPose : size % 2 == 1 ? Form::kPolygon : Form::kUnpaired;
  }

  // Of a polygon, only the box around it is bounded, and Ultralytics' own tiles have corners outside.
  std::vector<double> bounded_numbers() const {
    if (form_ == Form::kPolygon) {
      const Box around = box_around(points_in(std::span(numbers_).subspan(1)));
      return {around.x + around.width / 2, around.y + around.height / 2, around.width, around.height};
    }
    std::vector<double> bounded;
    const bool has_triples =
        bounds_.numbers_in_line != 0 ? bounds_.numbers_in_keypoint == 3 : has_visibilities();
    for (size_t i = 1; i < numbers_.size(); ++i) {
      const bool is_visibility = has_triples && i > kNumbersOfABox && i % 3 == 1 && numbers_[i] >= 0;
      const bool is_absent = form_ == Form::kLandmarks && i >= kNumbersOfABox && numbers_[i] == -1;
      const bool is_id = form_ == Form::kSix && i == 1 && numbers_[i] == std::floor(numbers_[i]);
      if (!is_visibility && !is_absent && !is_id) bounded.push_back(numbers_[i]);
    }
    return bounded;
  }

  std::string complaint_about_numbers() const {
    if (numbers_.size() < kNumbersOfABox ||
        !std::ranges::all_of(numbers_, [](double each) { return std::abs(each) < 1e15; }))
      return "is not a class and at least four numbers";
    if (numbers_[0] < 0 || numbers_[0] != std::floor(numbers_[0]))
      return fmt::format("has the class {}", numbers_[0]);
    if (form_ == Form::kUnpaired && is_governed()) return std::string(kOddCount);
    const std::vector<double> bounded = bounded_numbers();
    // Ultralytics forgives a hundredth, in 32 bits.
    const auto outside = std::ranges::find_if(bounded, [](double each) {
      return static_cast<float>(each) < -0.01F || static_cast<float>(each) > 1.01F;
    });
    if (outside != bounded.end())
      return fmt::format(fmt::runtime(form_ == Form::kPolygon
                                          ? "has a polygon whose box has the coordinate {:g}, outside 0 to 1"
                                          : "has the coordinate {}, outside 0 to 1"),
                         *outside);
    return (form_ == Form::kBox || form_ == Form::kPose) && std::min(numbers_[3], numbers_[4]) < 0
               ? "has a negative width or height"
               : "";
  }

  Box box() const {
    return {.x = numbers_[1] - numbers_[3] / 2,
            .y = numbers_[2] - numbers_[4] / 2,
            .width = numbers_[3],
            .height = numbers_[4],
            .relative = true};
  }

  Flaw flaw(Cause cause, Remark remark) const {
    return {.cause = cause,
            .remark = std::move(remark),
            .box = numbers_.size() == kNumbersOfABox && is_shaped() ? std::optional(box()) : std::nullopt};
  }

  std::string line_;
  const Bounds& bounds_;
  std::vector<double> numbers_;
  Form form_ = Form::kBox;
};

}  // namespace

// It gets the first of its gravest flaws.
Labels read_boxes(Bytes text, const Bounds& bounds) {
  using Fit = Labels::Fit;
  Labels labels{.fit = Fit::kBlank};
  std::optional<Flaw> gravest;
  const auto note = [&](std::optional<Flaw> flaw) {
    if (flaw && (!gravest || rank_of(flaw->cause) < rank_of(gravest->cause))) gravest = std::move(flaw);
  };
  if (const std::optional<Reason> why = why_unreadable(text); why && why != Reason::kEmpty)
    note(Flaw{Cause::kDecodeFailed, Remark::of(*why, {})});
  std::set<std::vector<double>> seen;
  for (const Line& line : lines_of(text)) {
    const Row row(line, bounds);
    const std::optional<Flaw> flaw = row.flaw();
    const bool is_sound = !flaw || flaw->cause != Cause::kDecodeFailed;
    labels.fit =
        std::max(labels.fit == Fit::kBlank ? Fit::kForeign : labels.fit, !row.is_shaped() ? Fit::kForeign
                                                                         : is_sound       ? Fit::kSound
                                                                                          : Fit::kShaped);
    note(flaw);
    if (!is_sound) continue;
    labels.classes.push_back(labels.shown.emplace_back(row.label()).name);
    if (!seen.insert(row.numbers()).second)
      note(Flaw{Cause::kOddAnnotation, Remark::of(Reason::kRepeatedLine, {std::to_string(line.number)})});
    const Bytes form = row.form() == Row::Form::kBox       ? "boxes"
                       : row.form() == Row::Form::kPolygon ? "polygons"
                                                           : labels.form;
    if (const Bytes earlier = std::exchange(labels.form, form); !earlier.empty() && earlier != form)
      note(Flaw{Cause::kDecodeFailed,
                {.detail = fmt::format("line {} mixes boxes with polygons", line.number)}});
  }
  if (gravest) labels.flaws.add(std::move(*gravest));
  return labels;
}

}  // namespace dsverify::conventions::yolo
