// An element of EBML is an id, a size and a body. The first two say how long they are, in their first byte.
#pragma once

#include <map>

#include "formats/container/video/window.hpp"

namespace dsverify::matroska {

enum class Id : uint32_t {
  kHeader = 0x1A45DFA3,
  kSegment = 0x18538067,
  kVoid = 0xEC,
  kChecksum = 0xBF,
  // In a segment.
  kSeekHead = 0x114D9B74,
  kInfo = 0x1549A966,
  kTracks = 0x1654AE6B,
  kCluster = 0x1F43B675,
  kCues = 0x1C53BB6B,
  kAttachments = 0x1941A469,
  kChapters = 0x1043A770,
  kTags = 0x1254C367,
  // In the information.
  kTimeScale = 0x2AD7B1,
  kDuration = 0x4489,
  // In the tracks.
  kTrack = 0xAE,
  kTrackNumber = 0xD7,
  kTrackType = 0x83,
  kCodec = 0x86,
  kCodecSetup = 0x63A2,
  kFrameDuration = 0x23E383,
  kEncodings = 0x6D80,
  kVideo = 0xE0,
  kWidth = 0xB0,
  kHeight = 0xBA,
  // In a cluster.
  kTime = 0xE7,
  kSilentTracks = 0x5854,
  kPosition = 0xA7,
  kPreviousSize = 0xAB,
  kSimpleBlock = 0xA3,
  kBlockGroup = 0xA0,
  kBlock = 0xA1,
};

// The width of the number that starts with this byte. Over 8 for a zero.
inline size_t width_of_number(char first) {
  return 1U + static_cast<size_t>(std::countl_zero(static_cast<uint8_t>(first)));
}

// Without the bit that marks its width.
inline uint64_t number_in(Bytes bytes, size_t width) {
  return video::big_endian(bytes, 0, width) & ((uint64_t{1} << 7 * width) - 1);
}

struct Element {
  static constexpr uint64_t kLongestHeader = 12;
  static constexpr uint64_t kUnknownEnd = UINT64_MAX;

  // Null unless `bytes`, which lie at `offset`, start with a whole header.
  static std::optional<Element> read(Bytes bytes, uint64_t offset) {
    const size_t id = bytes.empty() ? 1 : width_of_number(bytes[0]);
    if (id > 4 || id >= bytes.size()) return std::nullopt;
    const size_t width = width_of_number(bytes[id]);
    if (width > 8 || id + width > bytes.size()) return std::nullopt;
    const uint64_t size = number_in(bytes.substr(id), width);
    const uint64_t body = offset + id + width;
    return Element{static_cast<Id>(video::big_endian(bytes, 0, id)), body,
                   size == (uint64_t{1} << 7 * width) - 1 ? kUnknownEnd : body + size};
  }

  bool lies_in_segment() const {
    using enum Id;
    return id == kSeekHead || id == kInfo || id == kTracks || id == kCluster || id == kCues ||
           id == kAttachments || id == kChapters || id == kTags;
  }

  Id id;
  uint64_t body;
  uint64_t end;
};

// The bodies of the elements that fill `parent`, by their ids. Throws container::Malformed.
inline std::multimap<Id, Bytes> children_of(Bytes parent) {
  constexpr size_t kMostChildren = 4096;
  std::multimap<Id, Bytes> children;
  while (!parent.empty()) {
    const std::optional<Element> child = Element::read(parent, 0);
    container::require(child && child->end <= parent.size() && children.size() < kMostChildren,
                       "its header is damaged");
    children.emplace(child->id, parent.substr(child->body, child->end - child->body));
    parent.remove_prefix(child->end);
  }
  return children;
}

}  // namespace dsverify::matroska
