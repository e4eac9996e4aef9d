// A box is a size, a type of four letters, and a body. What reads bodies throws container::Malformed.
#pragma once

#include <vector>

#include "formats/container/video/window.hpp"

namespace dsverify::mp4 {

struct BoxHeader {
  static constexpr uint64_t kLongest = 16;

  // Null unless `bytes` start with one. A size of zero stands for all the `room` that there is.
  static std::optional<BoxHeader> read(Bytes bytes, uint64_t room);

  std::string type;
  uint64_t length = 0;  // of the header
  uint64_t size = 0;    // with the header
};

// The boxes that fill a body.
class Boxes {
 public:
  explicit Boxes(Bytes body);

  std::vector<Bytes> all(Bytes type) const;
  std::optional<Bytes> find(Bytes type) const;
  Bytes get(Bytes type) const;

 private:
  std::vector<std::pair<std::string, Bytes>> bodies_;
};

// Reads the fields of a body in order.
class Fields {
 public:
  Fields() = default;
  // For a body that starts with a version and flags.
  explicit Fields(Bytes body) : rest_(body), version_(take(1)), flags_(take(3)) {}

  uint64_t take(size_t width);
  // A time or a length, which has 64 bits from version 1 on.
  uint64_t take_wide() { return take(version_ == 0 ? 4 : 8); }
  // A field that is there only if its flag is set.
  uint64_t take_if(uint64_t flag, size_t width, uint64_t otherwise = 0) {
    return has(flag) ? take(width) : otherwise;
  }
  // The number of entries in a table, which have to fit.
  uint64_t take_count(uint64_t bits_in_entry);
  void skip(size_t size);

  bool has(uint64_t flag) const { return (flags_ & flag) != 0; }
  Bytes rest() const { return rest_; }

 private:
  Bytes rest_;
  uint64_t version_ = 0;
  uint64_t flags_ = 0;
};

}  // namespace dsverify::mp4
