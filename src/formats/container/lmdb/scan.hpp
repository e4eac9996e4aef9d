// Finds leaves and overflow runs by their headers, with no tree to lead to them. Stale ones are found too.
#pragma once

#include <functional>
#include <vector>

#include "formats/container/lmdb/head.hpp"

namespace dsverify::lmdb {

// A value, which may lie past the end of the file.
struct Span {
  uint64_t offset = 0;
  uint64_t size = 0;
};

struct ScannedLeaf {
  struct Entry {
    Bytes key;  // empty on a page of packed duplicates
    Span value;
    Bytes bytes;  // the value, unless it is in an overflow run
    bool in_run = false;
  };

  uint64_t page = 0;
  std::vector<Entry> entries;
  std::vector<std::pair<std::string, TreeRecord>> trees;
};

struct ScannedPart {
  std::vector<ScannedLeaf> leaves;
  std::vector<Span> runs;  // all the room that each has for a value
  Bytes bytes;             // of the whole part, from this offset:
  uint64_t offset = 0;
};

// One pass in storage order. Calls `on_part` from many threads. Only the head's format and sizes are used.
void scan(const io::Source& file, const Head& head, const std::function<void(const ScannedPart&)>& on_part);

// Whether a value that starts here has the header of an overflow run before it, and ends inside the file.
bool is_in_run(const io::Source& file, const Head& head, const Span& value);

}  // namespace dsverify::lmdb
