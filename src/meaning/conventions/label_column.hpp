// Takes the label of each row of a table or a list.
#pragma once

#include "meaning/model/convention.hpp"

namespace dsverify::conventions {

// Null unless it is a whole number, which pandas may write as 7.0.
std::optional<int64_t> label_in(Bytes text);

// What a page shows for the text of a label, or for any other that follows an image's name.
Label label_to_show(Bytes text);

class LabelColumn {
 public:
  explicit LabelColumn(std::optional<uint64_t> classes) : classes_(classes) {}

  // `place` is the image's in the first set.
  void add(Bytes image, size_t place, Bytes text, model::Annotations& annotations);
  // For a column that may hold any kind of label, so that only an empty cell is known to be wrong.
  void note_presence(Bytes image, Bytes text);
  // Rows without a label are a flaw only where they are few, and where labels are no lists, which may be
  // empty.
  void finish(model::Annotations& annotations) const;

 private:
  std::optional<uint64_t> classes_;
  uint64_t labelled_ = 0;
  uint64_t unlabelled_ = 0;
  uint64_t lists_ = 0;
  model::Flaws if_few_;
};

}  // namespace dsverify::conventions
