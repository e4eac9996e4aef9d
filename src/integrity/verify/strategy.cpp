#include "integrity/verify/strategy.hpp"

namespace dsverify::verify {

Strategy choose_strategy(const Subject& subject, const Demands& demands) {
  using enum Strategy;
  if (!subject.stamp || subject.left_to_others) return kNothingMore;
  if (subject.item.expected == nullptr) {
    if (subject.format == nullptr) return kReadThrough;
    return subject.has_records() ? kOwnRules : kNothingMore;
  }
  if (subject.held_to_bytes())
    return demands.decode && subject.has_records() && !subject.has_wrong_size() ? kBytesAndDecode : kBytes;

  const bool records_listed = !subject.listed()->opaque;
  if (subject.survey.access == container::Access::kNone) return records_listed ? kAllLost : kNothingMore;
  if (!records_listed || !subject.has_records()) return kPagesOnly;
  return demands.records || demands.decode || !subject.survey.as_listed ? kWalk : kSweepThenWalk;
}

}  // namespace dsverify::verify
