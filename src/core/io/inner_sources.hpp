// Sources for what lies inside a file, or has been read from one already.
#pragma once

#include "core/io/held_copy.hpp"
#include "core/io/source.hpp"

namespace dsverify::io {

// It has no version of its own, and what it stands for has to outlive it.
class InnerSource : public Source {
 public:
  uint64_t size() const final { return size_; }
  Chunk read(uint64_t offset, uint64_t size) const final {
    const uint64_t begin = std::min(offset, size_);
    return read_inside(begin, std::min(size, size_ - begin));
  }
  std::optional<Gap> failure() const override { return std::nullopt; }
  bool changed() const final { return false; }
  std::string name() const final { return name_; }

 protected:
  InnerSource(Context& context, Bytes name, uint64_t size) : Source(context), name_(name), size_(size) {}

 private:
  virtual Chunk read_inside(uint64_t offset, uint64_t size) const = 0;

  std::string name_;
  uint64_t size_;
};

class MemorySource final : public InnerSource {
 public:
  // `local_path` is of a file that has the same bytes.
  MemorySource(Context& context, Bytes name, Bytes bytes, std::optional<std::string> local_path = {})
      : InnerSource(context, name, bytes.size()), bytes_(bytes), local_path_(std::move(local_path)) {}

  std::optional<std::string> local_path() const override { return local_path_; }

 private:
  Chunk read_inside(uint64_t offset, uint64_t size) const override {
    return {std::nullopt, offset, bytes_.substr(offset, size)};
  }

  Bytes bytes_;
  std::optional<std::string> local_path_;
};

// The range has to lie within the whole.
class SliceSource final : public InnerSource {
 public:
  SliceSource(const Source& whole, Bytes name, uint64_t offset, uint64_t size)
      : InnerSource(whole.context(), name, size), whole_(whole), offset_(offset) {}

  std::optional<Gap> failure() const override { return whole_.failure(); }

 private:
  Chunk read_inside(uint64_t offset, uint64_t size) const override {
    return whole_.read(offset_ + offset, size).counted_from(offset_);
  }

  const Source& whole_;
  uint64_t offset_;
};

class HeldSource final : public InnerSource {
 public:
  HeldSource(Context& context, Bytes name, const HeldCopy& held, uint64_t offset, uint64_t size)
      : InnerSource(context, name, size), held_(held), offset_(offset) {}

 private:
  Chunk read_inside(uint64_t offset, uint64_t size) const override {
    const std::string bytes = held_.read(offset_ + offset, size);
    BufferPool::Lease buffer(context().buffers, bytes.size() + 1);
    const Bytes copy(buffer.span().data(), bytes.copy(buffer.span().data(), bytes.size()));
    return {std::move(buffer), offset, copy};
  }

  const HeldCopy& held_;
  uint64_t offset_;
};

}  // namespace dsverify::io
