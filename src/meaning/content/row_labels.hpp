#pragma once

#include "formats/media/sample/cells.hpp"

namespace dsverify::content {

// The boxes and the texts of a row, for a page.
std::vector<Label> labels_in_row(const std::vector<sample::Cell>& row);

}  // namespace dsverify::content
