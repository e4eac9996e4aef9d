// What a walk found for each key, as it is kept in a Sorter.
#pragma once

#include "core/hash/digest.hpp"
#include "core/io/sorter.hpp"

namespace dsverify::container {

// Why something cannot be read.
enum class Loss : uint8_t { kNone, kBroken, kUnreadable, kCut };

// In place of the offset of a value that is compressed or sparse.
constexpr uint64_t kNotStored = UINT64_MAX;

// Entries of one key are sorted by these bytes: gaps first, then by digest, the sounder first.
struct RecordState {
  enum class Kind : uint8_t {
    kTrusted,    // no record: those from this key up to a limit lie in matching extents, and are not listed
    kGap,        // no record: keys from this one up to a limit may have been lost with a page
    kLost,       // the key is there, and its value is not
    kUnchanged,  // it lies in extents that match the manifest, as does the way to it
    kRead,
  };

  Kind kind = Kind::kRead;
  Loss loss = Loss::kNone;
  hash::Sha256 digest{};            // if read and asked for
  bool misplaced = false;           // outside its page's bounds, where a lookup does not go
  bool suspect = false;             // the header before its value is wrong
  bool fails_checksum = false;      // one that its container keeps
  std::array<uint8_t, 3> unused{};  // in place of padding, which would be sorted too
  uint64_t size = 0;
  uint64_t offset = 0;  // of the value in the file
};

// The tree, the key and what was found. A gap or a trusted range also has the first key beyond it, which
// is empty if there is none.
using Records = io::Sorter<uint32_t, Bytes, RecordState, Bytes>;

// By tree, then in bytewise key order whatever the tree's own order is.
class RecordCursor {
 public:
  explicit RecordCursor(const Records& records, const Records::Part& part = {}) : cursor_(records, part) {}

  bool done() const { return cursor_.done(); }
  bool in_tree(uint32_t index) const { return !done() && tree() == index; }
  void next() { cursor_.next(); }

  uint32_t tree() const { return std::get<0>(cursor_.entry()); }
  Bytes key() const { return std::get<1>(cursor_.entry()); }
  const RecordState& state() const { return std::get<2>(cursor_.entry()); }
  Bytes gap_limit() const { return std::get<3>(cursor_.entry()); }

 private:
  Records::Cursor cursor_;
};

}  // namespace dsverify::container
