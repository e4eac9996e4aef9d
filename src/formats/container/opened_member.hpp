// A member that a walk gives to WalkPlan::open, as a source of its own.
//
// The judge opens such a member, and not the walk, so a manifest's keys do not depend on which formats a
// release knows.
#pragma once

#include "core/io/inner_sources.hpp"
#include "formats/container/stream.hpp"
#include "formats/container/walk.hpp"

namespace dsverify::container {

// A longer one is read again from the file if it lies there as it is, and is otherwise copied to scratch
// space.
constexpr uint64_t kLongestOpenedInMemory = 8 * kMiB;

class OpenedMember {
 public:
  OpenedMember(Bytes key, Piece content) : key_(key), content_(std::move(content)) {}
  // For a long one. If `offset` is kNotStored, all of its bytes are to be appended.
  OpenedMember(Bytes key, uint64_t offset, uint64_t size, const std::string& tmp_dir)
      : key_(key),
        offset_(offset),
        size_(size),
        copy_(offset == kNotStored ? std::make_unique<io::HeldCopy>(tmp_dir) : nullptr) {}

  void append(Bytes bytes) {
    if (copy_) copy_->append(bytes);
  }

  // The caller holds no reservation of blocks, since the member may be a container that needs some.
  void open(const WalkPlan& plan, const io::Source& file) const {
    if (copy_) return plan.open(key_, io::HeldSource(file.context(), key_, *copy_, 0, copy_->size()));
    if (offset_ != kNotStored) return plan.open(key_, io::SliceSource(file, key_, offset_, size_));
    plan.open(key_, io::MemorySource(file.context(), key_, content_.bytes));
  }

 private:
  std::string key_;
  Piece content_;
  uint64_t offset_ = kNotStored;
  uint64_t size_ = 0;
  std::unique_ptr<io::HeldCopy> copy_;
};

}  // namespace dsverify::container
