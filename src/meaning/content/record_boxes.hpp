// Holds the boxes and the size that a record has beside its image to that image.
#pragma once

#include "formats/media/sample/cells.hpp"
#include "meaning/model/annotations.hpp"

namespace dsverify::content {

// Gives the first of the gravest flaws. `has_background` says that a box has class 0 where classes start
// at 1.
std::optional<model::Flaw> flaw_of_boxes(const std::vector<Box>& boxes, bool has_background,
                                         const sample::Tensor& image);

struct BoxesOfRow {
  static BoxesOfRow judge(const std::vector<sample::Cell>& row, const sample::Tensor& image);

  std::optional<model::Flaw> flaw{};
  bool has_upright_ones = false;
  // Then its flaw holds only if other rows have upright ones.
  bool may_be_rotated = false;
};

// TensorFlow applies no EXIF rotation, so the size is that of the stored pixels, of any of the row's images.
std::optional<model::Flaw> flaw_of_size(const std::vector<sample::Cell>& row,
                                        const std::vector<sample::Tensor>& tensors);

}  // namespace dsverify::content
