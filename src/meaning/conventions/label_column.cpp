#include "meaning/conventions/label_column.hpp"

#include "core/base/text.hpp"
#include "formats/media/sample/cells.hpp"

namespace dsverify::conventions {

using namespace model;

std::optional<int64_t> label_in(Bytes text) {
  return parse_number<int64_t>(text.substr(0, text.size() - (text.ends_with(".0") ? 2 : 0)));
}

Label label_to_show(Bytes text) {
  const std::optional<int64_t> number = label_in(text);
  if (number == sample::kNoLabel) return {Label::Kind::kClass};
  // A number with a zero in front is a transcription, or a name.
  const bool is_plain = number && (text[0] != '0' || number == 0);
  return {Label::Kind::kClass, is_plain ? std::to_string(*number) : std::string(text)};
}

void LabelColumn::note_presence(Bytes image, Bytes text) {
  ++(text.empty() ? unlabelled_ : labelled_);
  lists_ += text.find(' ') != Bytes::npos ? 1 : 0;
  if (text.empty())
    if_few_.add({Cause::kOddAnnotation, Remark::of(Reason::kLacksField, {"label"}), std::string(image)});
}

void LabelColumn::add(Bytes image, size_t place, Bytes text, Annotations& annotations) {
  const std::optional<int64_t> label = label_in(text);
  if (label == sample::kNoLabel) return;
  note_presence(image, text);
  if (!label) return;
  ++annotations.labels[std::to_string(*label)];
  if (classes_ && static_cast<uint64_t>(*label) >= *classes_)
    annotations.flaws.add({Cause::kListedLabel, Remark::of(Reason::kLabel, {std::to_string(*label)}),
                           std::string(image), place});
}

void LabelColumn::finish(Annotations& annotations) const {
  if (4 * unlabelled_ <= labelled_ && 2 * lists_ <= labelled_) annotations.flaws.add(if_few_);
}

}  // namespace dsverify::conventions
