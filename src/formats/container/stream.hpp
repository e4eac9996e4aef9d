// Bytes that are read from start to end: a file, a part of another stream, or what one decompresses to.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "core/base/bytes.hpp"

namespace dsverify::container {

// Bytes that last as long as their owner does.
struct Piece {
  Bytes bytes;
  std::shared_ptr<const void> owner{};
};

Piece piece_of(std::string bytes);

// Why a stream has no more bytes.
struct Ending {
  enum class Kind { kWhole, kCut, kCorrupt, kUnreadable };

  Kind kind = Kind::kWhole;
  std::string complaint{};  // a decompressor's words for what is corrupt
};

// Each method gives less than it was asked for only if the stream ends. Throws Cancelled.
class Stream {
 public:
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;
  virtual ~Stream() = default;

  // What is at hand of the next `most` bytes, which is at least one of them.
  Piece take_some(uint64_t most);
  // Memory grows with the bytes that arrive, so a damaged `size` reserves none.
  Piece take(uint64_t size);
  // Valid until the next call.
  Bytes peek(size_t size);
  uint64_t skip(uint64_t size);

  // How many bytes have been taken or skipped.
  uint64_t position() const { return position_; }
  // How many there are to come, if that is known without reading them.
  std::optional<uint64_t> remaining() const;
  // Whether its bytes lie in the file as they are.
  bool stored() const { return stored_; }
  // Where the next byte lies in the file; if it is compressed, where the compressed bytes start.
  uint64_t offset() const { return origin_ + (stored_ ? position_ : 0); }
  // For a stream that has ended.
  virtual Ending ending() const = 0;
  // Whether bytes may be taken long before they are needed, since all are going to be.
  virtual bool is_read_to_end() const { return false; }

 protected:
  struct Place {
    uint64_t origin = 0;
    bool stored = false;
    std::optional<uint64_t> length{};
  };

  explicit Stream(const Place& place) : origin_(place.origin), stored_(place.stored), length_(place.length) {}

  // The next bytes, of which the caller has use for `wanted`. Empty at the end.
  virtual Piece produce(uint64_t wanted) = 0;
  // Passes over up to `most` bytes without producing them, and says how many.
  virtual uint64_t jump(uint64_t /*most*/) { return 0; }

 private:
  void refill(uint64_t wanted);

  uint64_t origin_;
  bool stored_;
  std::optional<uint64_t> length_;
  uint64_t position_ = 0;
  Piece current_;
  Piece following_;  // what a peek has split from it
};

// The next `size` bytes of another stream, which is not to be used until this one has ended.
class Part final : public Stream {
 public:
  Part(Stream& whole, uint64_t size);

  Ending ending() const override;
  bool is_read_to_end() const override { return whole_.is_read_to_end(); }

 private:
  Piece produce(uint64_t wanted) override;
  uint64_t jump(uint64_t most) override;

  Stream& whole_;
  uint64_t left_;
};

// Bytes that are in memory already. `origin` is where they came from.
class HeldStream final : public Stream {
 public:
  explicit HeldStream(Piece piece, uint64_t origin = 0)
      : Stream({.origin = origin, .length = piece.bytes.size()}), piece_(std::move(piece)) {}
  Ending ending() const override { return {}; }

 private:
  Piece produce(uint64_t /*wanted*/) override { return std::exchange(piece_, {}); }

  Piece piece_;
};

}  // namespace dsverify::container
