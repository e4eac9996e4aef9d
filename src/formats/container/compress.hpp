#pragma once

#include <functional>
#include <memory>

#include "core/base/bytes.hpp"

namespace dsverify::container {

// Takes bytes in order, and passes them on.
class Packer {
 public:
  using Sink = std::function<void(Bytes)>;

  // It compresses as the stream that has this `start` is, if that is compressed.
  static std::unique_ptr<Packer> like(Bytes start, Sink sink);

  virtual ~Packer() = default;
  // At most 1 GiB at a time.
  virtual void write(Bytes bytes) = 0;
  virtual void finish() {}
};

}  // namespace dsverify::container
