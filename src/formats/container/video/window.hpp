#pragma once

#include "core/io/source.hpp"
#include "formats/container/ranges.hpp"

namespace dsverify::video {

// Shows any part of a file. It is quick for a reader that mostly goes forward.
class Window {
 public:
  // It reads at least `step` bytes at a time.
  explicit Window(const io::Source& file, uint64_t step = kMiB) : file_(file), step_(step) {}

  uint64_t size() const { return file_.size(); }

  // What of the range lies in the file. It is valid until the next call.
  Bytes at(uint64_t offset, uint64_t length) {
    if (offset >= size()) return {};
    length = std::min(length, size() - offset);
    if (!chunk_ || offset < chunk_->begin() || offset + length > chunk_->end()) {
      // A file whose parts lie in no order would otherwise be read many times over.
      const bool goes_on = !chunk_ || offset - chunk_->begin() < 2 * step_;
      chunk_.emplace(file_.read(offset, std::max(length, goes_on ? step_ : 4 * kKiB)));
    }
    return chunk_->slice(offset, length);
  }

  // The start of the range, in a piece that is not too long to hold.
  Bytes some(uint64_t offset, uint64_t end) { return at(offset, std::min(end - offset, 256 * kKiB)); }

 private:
  const io::Source& file_;
  uint64_t step_;
  std::optional<io::Chunk> chunk_;
};

// The caller has checked that the number lies inside `bytes`.
inline uint64_t big_endian(Bytes bytes, size_t offset, size_t width) {
  uint64_t number = 0;
  for (const char byte : bytes.substr(offset, width)) number = number << 8 | static_cast<uint8_t>(byte);
  return number;
}

}  // namespace dsverify::video
