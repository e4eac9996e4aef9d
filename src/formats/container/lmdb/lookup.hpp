// Finds one record by its key, as mdb_get does, with every bound checked.
#pragma once

#include <functional>

#include "formats/container/lmdb/head.hpp"

namespace dsverify::lmdb {

// Gives all of a range of the file, or throws.
using ReadRange = std::function<std::string(uint64_t offset, uint64_t size)>;

struct Lookup {
  std::optional<std::string> value{};
  bool is_tree = false;  // the value is the record of a named tree
  bool sound = true;     // no page on the way breaks a rule
};

// `head` is walkable, and `tree` has no duplicates. A page that breaks a rule is followed as far as it can
// be.
Lookup look_up(const ReadRange& read, const Head& head, const TreeRecord& tree, Bytes key);

// Null if it is absent, or the way to it is lost. The main tree has the empty name.
std::optional<TreeRecord> find_tree(const ReadRange& read, const Head& head, Bytes name);

}  // namespace dsverify::lmdb
