#include "formats/media/decode/fast/png_unfilter.hpp"

#include <png.h>

#include <cstring>

namespace dsverify::decode::fast {
namespace {

// A pixel depends on the one before, so only its channels can go side by side. The spare lanes hold the start
// of the next pixels, which is overwritten in its turn.
using Lanes = int16_t __attribute__((vector_size(16)));
using LaneBytes = uint8_t __attribute__((vector_size(8)));

Lanes lanes_at(const char* bytes) {
  LaneBytes loaded;
  std::memcpy(&loaded, bytes, sizeof loaded);
  return __builtin_convertvector(loaded, Lanes);
}

Lanes magnitude(Lanes value) { return value > -value ? value : -value; }

// Whichever of the three is nearest to left + above - corner.
Lanes paeth(Lanes left, Lanes above, Lanes corner) {
  const Lanes to_left = magnitude(above - corner);
  const Lanes to_above = magnitude(left - corner);
  const Lanes to_corner = magnitude(left - corner + (above - corner));
  const Lanes nearer = to_above < to_corner ? to_above : to_corner;
  return to_left > nearer ? (to_above > to_corner ? corner : above) : left;
}

struct RowOfPixels {
  template <class Predict>
  void undo(Predict predict) const {
    Lanes left{};
    Lanes corner{};
    for (size_t at = 0; at < size; at += channels) {
      const Lanes above = lanes_at(previous + at);
      left = (lanes_at(filtered + at) + predict(left, above, corner)) & 0xFF;
      corner = above;
      const auto stored = __builtin_convertvector(left, LaneBytes);
      std::memcpy(out + at, &stored, sizeof stored);
    }
  }

  void undo(char filter) const {
    switch (filter) {
      case PNG_FILTER_VALUE_SUB: return undo([](Lanes left, Lanes, Lanes) { return left; });
      case PNG_FILTER_VALUE_UP: return undo([](Lanes, Lanes above, Lanes) { return above; });
      case PNG_FILTER_VALUE_AVG:
        return undo([](Lanes left, Lanes above, Lanes) { return (left + above) >> 1; });
      case PNG_FILTER_VALUE_PAETH:
        return undo([](Lanes left, Lanes above, Lanes corner) { return paeth(left, above, corner); });
      default: std::memcpy(out, filtered, size);
    }
  }

  const char* filtered;
  const char* previous;
  char* out;
  size_t size;
  size_t channels;
};

}  // namespace

Unfilter::Unfilter(size_t width, size_t channels, std::string& pixels)
    : channels_(channels),
      row_size_(width * channels),
      filtered_(1 + row_size_ + sizeof(LaneBytes), '\0'),
      previous_(filtered_),
      current_(filtered_),
      pixels_(pixels) {}

void Unfilter::take(Bytes piece) {
  while (!piece.empty()) {
    const size_t taken = piece.copy(&filtered_[filled_], 1 + row_size_ - filled_);
    piece.remove_prefix(taken);
    if ((filled_ += taken) <= row_size_) return;
    filled_ = 0;
    RowOfPixels{&filtered_[1], previous_.data(), current_.data(), row_size_, channels_}.undo(filtered_[0]);
    pixels_.append(current_, 0, row_size_);
    current_.swap(previous_);
  }
}

}  // namespace dsverify::decode::fast
