// Holds a database to the hard rules of the format and finds its records, carrying on past damage.
// Each level of its trees, and then its values, are read in storage order and in parallel.
#pragma once

#include "formats/container/lmdb/head.hpp"
#include "formats/container/lmdb/page_set.hpp"
#include "formats/container/walk.hpp"

namespace dsverify::lmdb {

using container::Loss;
using container::RecordState;
using container::WalkPlan;

// Its notes and its damage are for diagnose() to fill in.
struct Walk : container::Walk {
  PageSet pages;  // in use or free
  PageSet free_pages;
  bool counted_all = true;  // false if there are trusted ranges
  Faults structure;
  Faults key_order;
  bool cut = false;           // a page in use lies past the end of the file
  uint64_t leaked_pages = 0;  // neither in use nor free; counted only in a sound database
};

// `head` is walkable. Throws io::Error if it cannot spill, and Cancelled.
Walk walk(const io::Source& file, const Head& head, const WalkPlan& plan);

// Whether a file that ends before its last page lacks free pages only. Reads just the free tree.
bool missing_pages_are_free(const io::Source& file, const Head& head);

}  // namespace dsverify::lmdb
