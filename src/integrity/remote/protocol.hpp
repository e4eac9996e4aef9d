// What passes between dsverify and `dsverify serve`, at the far end of ssh. The far end greets, and then
// answers requests in any order. Paths travel here, and never through a shell.
#pragma once

#include <array>

#include "core/io/remote.hpp"

namespace dsverify::remote {

// A later protocol gets another number. Whatever a login script prints before it is skipped.
constexpr Bytes kGreeting = "\ndsverify serves protocol 1\n";

constexpr uint64_t kLongestRead = 4 * kMiB;
constexpr uint64_t kLongestPath = 64 * kKiB;

// Each field goes as eight bytes, little-endian, and then `length` more bytes follow.

// What follows is the path.
struct RequestHead {
  enum Kind : uint64_t { kRead, kList };

  uint64_t id = 0;
  uint64_t kind = kRead;
  uint64_t offset = 0;
  uint64_t size = 0;
  uint64_t length = 0;
};

// What follows is the bytes that were read, or a listing.
struct ReplyHead {
  // Its reply says only that the far end is still at work.
  static constexpr uint64_t kNoRequest = 0;

  uint64_t id = kNoRequest;
  uint64_t error = 0;
  uint64_t size = 0;
  uint64_t version = 0;
  uint64_t length = 0;
};

constexpr size_t kHeadSize = sizeof(RequestHead);
using HeadBytes = std::array<char, kHeadSize>;

// It turns a head into its bytes, and the bytes back into the head.
template <class To, class From>
To convert_head(const From& from) {
  auto fields = std::bit_cast<std::array<uint64_t, kHeadSize / sizeof(uint64_t)>>(from);
  for (uint64_t& field : fields) field = reorder(field, std::endian::little);
  return std::bit_cast<To>(fields);
}

void lay_out_listing(auto& wire, auto& entries) {
  wire.list(entries, [&](auto& entry) {
    wire.text(entry.path);
    wire.number(entry.kind);
    wire.number(entry.size);
  });
}

}  // namespace dsverify::remote
