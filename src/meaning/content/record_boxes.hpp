// Holds the boxes and the size that a record has beside its image to that image.
#pragma once

#include "formats/media/sample/cells.hpp"
#include "meaning/model/annotations.hpp"

namespace dsverify::content {

// Each gives the first of the gravest flaws.
std::optional<model::Flaw> flaw_of_boxes(const std::vector<Box>& boxes, const sample::Tensor& image);
std::optional<model::Flaw> flaw_of_boxes(const std::vector<sample::Cell>& row, const sample::Tensor& image);

// TensorFlow applies no EXIF rotation, so the size is that of the stored pixels, of any of the row's images.
std::optional<model::Flaw> flaw_of_size(const std::vector<sample::Cell>& row,
                                        const std::vector<sample::Tensor>& tensors);

}  // namespace dsverify::content
