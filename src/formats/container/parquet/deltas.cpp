#include "formats/container/parquet/deltas.hpp"

#include <utility>

#include "formats/container/parquet/varints.hpp"
#include "formats/container/ranges.hpp"

namespace dsverify::parquet {
namespace {

constexpr const char* kBadDeltas = "the differences in a page do not fit it";

}  // namespace

DeltaIntegers::DeltaIntegers(Bytes& rest) : rest_(rest) {
  constexpr uint64_t kMostValues = INT32_MAX;
  const uint64_t values_in_block = take_varint(rest_, kBadDeltas);
  runs_in_block_ = take_varint(rest_, kBadDeltas);
  left_ = take_varint(rest_, kBadDeltas);
  value_ = take_signed();
  container::require(values_in_block <= kMostValues && left_ <= kMostValues, kBadDeltas);
  values_in_run_ = runs_in_block_ != 0 ? values_in_block / runs_in_block_ : 0;
  container::require(values_in_run_ != 0 && values_in_run_ % 8 == 0, kBadDeltas);
  // Nothing says where they end, but to go through their runs.
  DeltaIntegers ahead = *this;
  for (uint64_t passed = 1; passed < left_; passed += values_in_run_) ahead.begin_run();
  rest = ahead.rest_;
}

uint64_t DeltaIntegers::take_signed() {
  return static_cast<uint64_t>(unzigzag(take_varint(rest_, kBadDeltas)));
}

void DeltaIntegers::begin_run() {
  if (widths_.empty()) {
    least_difference_ = take_signed();
    widths_ = take_front(rest_, runs_in_block_, kBadDeltas);
  }
  width_ = load<uint8_t>(widths_, 0);
  widths_.remove_prefix(1);
  container::require(width_ <= 64, kBadDeltas);
  run_ = take_front(rest_, values_in_run_ * width_ / 8, kBadDeltas);
  left_in_run_ = values_in_run_;
}

uint64_t DeltaIntegers::next() {
  container::require(left_ != 0, kBadDeltas);
  --left_;
  if (!std::exchange(has_begun_, true)) return value_;
  if (left_in_run_ == 0) begin_run();
  const uint64_t bit = (values_in_run_ - left_in_run_--) * width_;
  std::array<char, 2 * sizeof(uint64_t)> words{};
  run_.copy(words.data(), words.size(), bit / 8);
  uint64_t bits = load<uint64_t>(view(words), 0) >> bit % 8;
  if (bit % 8 != 0) bits |= load<uint64_t>(view(words), sizeof bits) << (64 - bit % 8);
  return value_ += least_difference_ + (width_ == 64 ? bits : bits & ((uint64_t{1} << width_) - 1));
}

DeltaBytes::DeltaBytes(Bytes page, bool shares_starts) : shares_starts_(shares_starts), rest_(page) {
  if (shares_starts) shared_ = DeltaIntegers(rest_);
  lengths_ = DeltaIntegers(rest_);
}

Bytes DeltaBytes::next() {
  const auto length = static_cast<uint32_t>(lengths_.next());
  const Bytes own = take_front(rest_, length, kBadDeltas);
  if (!shares_starts_) return own;
  const auto shared = static_cast<uint32_t>(shared_.next());
  container::require(shared <= latest_.size(), kBadDeltas);
  latest_.resize(shared);
  return latest_ += own;
}

}  // namespace dsverify::parquet
