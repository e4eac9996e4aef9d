#include "formats/container/mp4/boxes.hpp"

#include <algorithm>

namespace dsverify::mp4 {

using container::require;
using video::big_endian;

std::optional<BoxHeader> BoxHeader::read(Bytes bytes, uint64_t room) {
  if (bytes.size() < 8) return std::nullopt;
  BoxHeader header{std::string(bytes.substr(4, 4)), 8, big_endian(bytes, 0, 4)};
  if (header.size == 1) {
    if (bytes.size() < kLongest) return std::nullopt;
    header.length = kLongest;
    header.size = big_endian(bytes, 8, 8);
  } else if (header.size == 0) {
    header.size = room;
  }
  const bool has_type = std::ranges::all_of(header.type, [](unsigned char c) { return c >= ' '; });
  return has_type && header.size >= header.length ? std::optional(header) : std::nullopt;
}

Boxes::Boxes(Bytes body) {
  // QuickTime may end a list of boxes with a few zeros.
  constexpr size_t kLongestTerminator = 16;
  constexpr size_t kMostBoxes = 1 << 20;
  while (body.size() >= 8 && (body.size() > kLongestTerminator || !all_zero(body))) {
    const std::optional<BoxHeader> header = BoxHeader::read(body, body.size());
    require(header && header->size <= body.size() && bodies_.size() < kMostBoxes, "its index is damaged");
    bodies_.emplace_back(header->type, body.substr(header->length, header->size - header->length));
    body.remove_prefix(header->size);
  }
}

std::vector<Bytes> Boxes::all(Bytes type) const {
  std::vector<Bytes> found;
  for (const auto& [its_type, body] : bodies_) {
    if (its_type == type) found.push_back(body);
  }
  return found;
}

std::optional<Bytes> Boxes::find(Bytes type) const {
  const std::vector<Bytes> found = all(type);
  return found.empty() ? std::nullopt : std::optional(found[0]);
}

Bytes Boxes::get(Bytes type) const {
  if (const std::optional<Bytes> body = find(type)) return *body;
  throw container::Malformed("its index lacks the box " + std::string(type));
}

uint64_t Fields::take(size_t width) {
  const Bytes field = rest_;
  skip(width);
  return big_endian(field, 0, width);
}

uint64_t Fields::take_count(uint64_t bits_in_entry) {
  const uint64_t count = take(4);
  require(count * bits_in_entry <= 8 * rest_.size(), "a table of its index is longer than its box");
  return count;
}

void Fields::skip(size_t size) {
  require(size <= rest_.size(), "a box of its index is too short");
  rest_.remove_prefix(size);
}

}  // namespace dsverify::mp4
