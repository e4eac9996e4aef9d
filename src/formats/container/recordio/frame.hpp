// The bytes of MXNet's RecordIO. A record is one frame; or several, where its value has the magic number.
#pragma once

#include <bit>
#include <optional>

#include "core/base/bytes.hpp"

namespace dsverify::recordio {

constexpr Bytes kMagic = "\x0A\x23\xD7\xCE";

struct Frame {
  static constexpr size_t kHeaderSize = 8;
  enum Part : uint32_t { kWhole, kFirst, kMiddle, kLast };

  static std::optional<Frame> read(Bytes header) {
    if (header.size() < kHeaderSize || !header.starts_with(kMagic)) return std::nullopt;
    const auto word = load<uint32_t>(header, kMagic.size());
    return word >> 29 <= kLast ? std::optional(Frame{word >> 29, word & 0x1FFF'FFFF}) : std::nullopt;
  }

  uint64_t length() const { return kHeaderSize + round_up(size, 4); }

  uint32_t part;
  uint32_t size;
};

// A value as mxnet.recordio.pack() makes it.
struct Packed {
  static constexpr size_t kHeaderSize = 24;

  static std::optional<Packed> read(Bytes value) {
    if (value.size() < kHeaderSize || load<uint32_t>(value, 0) > (value.size() - kHeaderSize) / sizeof(float))
      return std::nullopt;
    const size_t labels = load<uint32_t>(value, 0) * sizeof(float);
    return Packed{labels == 0 ? value.substr(4, sizeof(float)) : value.substr(kHeaderSize, labels),
                  value.substr(kHeaderSize + labels)};
  }

  size_t label_count() const { return labels.size() / sizeof(float); }
  // Null unless it is a whole number.
  std::optional<int64_t> first_label() const {
    const auto label = std::bit_cast<float>(load<uint32_t>(labels, 0));
    const bool whole =
        label > -1e18F && label < 1e18F && static_cast<float>(static_cast<int64_t>(label)) == label;
    return whole ? std::optional(static_cast<int64_t>(label)) : std::nullopt;
  }
  // InsightFace's record 0 has the range of the identities' keys, and an identity's has that of its images.
  bool is_range() const { return label_count() == 2 && image.empty(); }

  Bytes labels;  // floats
  Bytes image;
};

}  // namespace dsverify::recordio
