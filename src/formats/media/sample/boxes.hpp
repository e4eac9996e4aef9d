// Boxes whose numbers lie in named columns, as in a table or a tf.Example.
#pragma once

#include <array>
#include <optional>
#include <vector>

#include "core/base/bytes.hpp"
#include "dsverify/finding.hpp"

namespace dsverify::sample {

// What a column has of each box.
enum class Side : uint8_t {
  kLeft,
  kTop,
  kRight,
  kBottom,
  kMiddleX,
  kMiddleY,
  kWidth,
  kHeight,
  kAllFour,
  kClass,  // only their number counts
  kNone,
};

// By names such as xmin, bbox_w, Roi.X1 and objects.bbox.
Side side_named(Bytes column);
// The same for a record, in which x and y are more often an input and its target.
Side side_in_record(Bytes column);

Box box_between(double left, double top, double right, double bottom);

// The numbers of one row.
class BoxColumns {
 public:
  void add(Side side, double number) { numbers_.at(static_cast<size_t>(side)).push_back(number); }
  // Null if the columns disagree on how many there are.
  std::optional<std::vector<Box>> boxes() const;
  // Whether it has no boxes only because a `bbox` has five or eight numbers for each class.
  bool may_be_rotated() const;

 private:
  const std::vector<double>& operator[](Side side) const { return numbers_.at(static_cast<size_t>(side)); }
  std::optional<std::vector<Box>> boxes_of_four_numbers() const;

  std::array<std::vector<double>, static_cast<size_t>(Side::kNone)> numbers_;
};

}  // namespace dsverify::sample
