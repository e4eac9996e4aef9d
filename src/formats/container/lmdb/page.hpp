// Branch pages, leaves and the sub-pages inside leaves, read with every bound checked.
#pragma once

#include <vector>

#include "formats/container/lmdb/fault.hpp"
#include "formats/container/lmdb/format.hpp"

namespace dsverify::lmdb {

struct Node {
  Bytes key;
  Bytes data;  // what follows the key in a leaf: a value, an overflow reference, a tree record or a sub-page
  uint64_t number{};  // in a branch, the child page; in a leaf, the value's size
  uint16_t flags{};
};

enum class PageKind {
  kBranch,
  kLeaf,
  kPacked,  // DUPFIXED duplicates, without nodes
};

// By the flags that liblmdb itself goes by, ignoring the rest.
std::optional<PageKind> kind_of(const PageHeader& header);
uint16_t flags_of(PageKind kind);

// Replaces `nodes` with those of `page`, which is at least a header long and without its checksum.
// Returns false if some could not be read; the others are still there. Faults are charged to `number`.
bool read_nodes(const Format& format, Bytes page, PageKind kind, size_t item_size, uint64_t number,
                std::vector<Node>& nodes, Faults& faults);

}  // namespace dsverify::lmdb
