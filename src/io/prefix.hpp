#pragma once

#include <algorithm>

#include "io/source.hpp"

namespace dsverify::io {

// The first bytes of another source, as if it ended there.
class Prefix final : public Source {
 public:
  Prefix(const Source& whole, uint64_t size)
      : Source(whole.context()), whole_(whole), size_(std::min(size, whole.size())) {}

  uint64_t size() const override { return size_; }
  Chunk read(uint64_t offset, uint64_t size) const override {
    offset = std::min(offset, size_);
    return whole_.read(offset, std::min(size, size_ - offset));
  }
  std::optional<Gap> failure() const override { return whole_.failure(); }
  bool changed() const override { return whole_.changed(); }

 private:
  const Source& whole_;
  uint64_t size_;
};

}  // namespace dsverify::io
