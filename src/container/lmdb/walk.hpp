// Holds a database to the hard rules of the format and finds its records, carrying on past damage.
// Each level of its trees, and then its values, are read in storage order and in parallel.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "container/lmdb/head.hpp"
#include "container/lmdb/page_set.hpp"
#include "container/lmdb/record.hpp"
#include "hash/extent.hpp"

namespace dsverify::lmdb {

// Longer values are hashed in pieces, and a visitor is told only their size.
constexpr uint64_t kLargestVisitedValue = kGiB;

struct Value {
  uint32_t tree = 0;
  Bytes tree_name;
  Bytes key;
  uint64_t size = 0;
  Bytes bytes;
};

struct WalkPlan {
  hash::Kernel kernel;
  bool hash_records = false;
  // If not empty, filled with the digests of the first `extents_length` bytes, from the same reads.
  std::span<hash::ExtentDigest> extents{};
  uint64_t extents_length = 0;
  hash::Algorithms extent_algorithms = hash::Algorithms::kBoth;
  // If set, the meta is known to be unchanged, and so is each byte range for which this holds.
  std::function<bool(uint64_t offset, uint64_t size)> unchanged{};
  // With `unchanged`: the source's keys are in order, so unchanged leaves may stand as ranges of keys.
  bool trust_ranges = false;
  bool has_named_trees = true;
  // If set, only the extents for which it holds are hashed, and only the values that start in them
  // are read. The others count as unchanged.
  std::function<bool(uint64_t offset)> wanted{};
  // Called from many threads, with the values that were read.
  std::function<void(std::span<const Value>)> visit{};
};

struct TreeSummary {
  std::string name;  // empty for the main tree
  TreeRecord record;
  Loss loss = Loss::kNone;  // the worst that befell one of its pages
  // False for integer keys of odd sizes, which have no order to check.
  bool order_known = true;
};

struct Walk {
  std::vector<TreeSummary> trees;  // sorted by name; records refer to them by index
  std::unique_ptr<Records> records;
  uint64_t record_count = 0;  // those whose key was seen
  PageSet pages;              // in use or free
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
