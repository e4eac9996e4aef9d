// The boxes in the rows of a table.
#pragma once

#include "formats/media/sample/boxes.hpp"
#include "meaning/model/convention.hpp"

namespace dsverify::conventions {

using Row = std::vector<std::string>;

class TableBoxes {
 public:
  // `example` is the first row of data.
  TableBoxes(const Row& header, const Row& example);

  bool are_there() const { return !columns_.empty(); }
  // Gives the reference its size and its reach.
  void add(const Row& row, model::Reference& image, size_t place);
  model::Labels labels_in(const Row& row) const;
  model::Flaws finish() const;

 private:
  bool has(sample::Side side) const;

  std::vector<std::pair<sample::Side, size_t>> columns_;  // empty if it has no boxes
  bool are_surely_boxes_ = true;
  bool is_place_known_ = true;
  uint64_t rows_ = 0;
  model::Flaws flaws_;
};

}  // namespace dsverify::conventions
