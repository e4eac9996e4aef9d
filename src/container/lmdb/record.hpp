// What a walk found for each key, as it is kept in a Sorter.
#pragma once

#include "hash/digest.hpp"
#include "io/sorter.hpp"

namespace dsverify::lmdb {

// Why something cannot be read.
enum class Loss : uint8_t { kNone, kBroken, kUnreadable, kCut };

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
  hash::Sha256 digest{};   // if read and asked for
  bool misplaced = false;  // outside its page's bounds, where a lookup does not go
  bool suspect = false;    // the header of its overflow run is wrong
  uint32_t size = 0;
  uint64_t offset = 0;  // of the value in the file
};

inline void add_record(io::Sorter::Batch& batch, uint32_t tree, Bytes key, const RecordState& state,
                       Bytes gap_limit = {}) {
  batch.add({view(encode(tree, std::endian::big)), key}, {raw_bytes(state), gap_limit});
}

// By tree, then in bytewise key order whatever the tree's own order is.
class RecordCursor {
 public:
  explicit RecordCursor(const io::Sorter& records) : cursor_(records.cursor()) {}

  bool done() const { return cursor_.done(); }
  bool in_tree(uint32_t index) const { return !done() && tree() == index; }
  void next() { cursor_.next(); }

  uint32_t tree() const { return load<uint32_t>(cursor_.key(), 0, std::endian::big); }
  Bytes key() const { return cursor_.key().substr(sizeof(uint32_t)); }
  RecordState state() const { return from_raw_bytes<RecordState>(cursor_.payload()); }
  // Of a gap or a trusted range: the first key beyond it, or empty for none.
  Bytes gap_limit() const { return cursor_.payload().substr(sizeof(RecordState)); }

 private:
  io::Sorter::Cursor cursor_;
};

}  // namespace dsverify::lmdb
