#include "meaning/content/label_order.hpp"

namespace dsverify::content {
namespace {

// More labels than this are ids, and no classes.
constexpr size_t kMostClassesInOrder = 200'000;

}  // namespace

void LabelOrder::widen(int64_t label, Bytes key) {
  if (keys_.size() > kMostClassesInOrder) return;
  const auto [range, is_new] = keys_.try_emplace(label);
  if (is_new || key < range->second.first) range->second.first = key;
  if (key > range->second.last) range->second.last = key;
}

void LabelOrder::add(int64_t label, Bytes key) {
  ++records_;
  widen(label, key);
}

void LabelOrder::add(const LabelOrder& more) {
  records_ += more.records_;
  for (const auto& [label, range] : more.keys_) {
    widen(label, range.first);
    widen(label, range.last);
  }
}

bool LabelOrder::is_sorted() const {
  constexpr uint64_t kFewestInEachClass = 10;
  if (keys_.size() < 2 || keys_.size() > kMostClassesInOrder || records_ < kFewestInEachClass * keys_.size())
    return false;
  std::map<Bytes, Bytes> ranges;
  for (const auto& [label, range] : keys_) ranges.emplace(range.first, range.last);
  Bytes reached;
  for (const auto& [first, last] : ranges) {
    if (first < reached) return false;
    reached = last;
  }
  return true;
}

}  // namespace dsverify::content
