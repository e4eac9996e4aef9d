#include "formats/container/lmdb/page.hpp"

#include <algorithm>
#include <functional>

namespace dsverify::lmdb {
namespace {

constexpr size_t kNodeHeader = 8;

// False if it does not lie inside the page.
bool read_node(const Format& format, Bytes page, PageKind kind, size_t at, Node& node) {
  if (at + kNodeHeader > page.size()) return false;
  node.number = format.u32(page, at);
  node.flags = format.u16(page, at + 4);
  const size_t key_size = format.u16(page, at + 6);
  size_t data_at = at + kNodeHeader + key_size;
  uint64_t data_size = 0;
  if (kind == PageKind::kBranch) {
    if (format.word_size == 8) node.number |= uint64_t{node.flags} << 32;
  } else {
    if (format.is_10()) data_at += key_size % 2;
    const size_t reference_size = format.word_size * (format.is_10() ? 3 : 1);
    data_size = (node.flags & node_flag::kOverflow) != 0 ? reference_size : node.number;
  }
  if (data_at + data_size > page.size()) return false;
  node.key = page.substr(at + kNodeHeader, key_size);
  node.data = page.substr(data_at, data_size);
  return true;
}

bool overlap(const std::vector<Node>& nodes) {
  const auto collide = [](const Node& later, const Node& earlier) {
    return earlier.data.data() + earlier.data.size() > later.key.data() - kNodeHeader;
  };
  // Keys added in order are laid out from the end of the page down, and need no sorting.
  if (std::adjacent_find(nodes.begin(), nodes.end(), collide) == nodes.end()) return false;
  std::vector<Node> placed = nodes;
  std::sort(placed.begin(), placed.end(),
            [](const Node& a, const Node& b) { return a.key.data() > b.key.data(); });
  return std::adjacent_find(placed.begin(), placed.end(), collide) != placed.end();
}

}  // namespace

std::optional<PageKind> kind_of(const PageHeader& header) {
  const auto kind_flags = header.flags & (page_flag::kBranch | page_flag::kLeaf | page_flag::kPacked);
  for (const PageKind kind : {PageKind::kBranch, PageKind::kLeaf, PageKind::kPacked}) {
    if (kind_flags == flags_of(kind)) return kind;
  }
  return std::nullopt;
}

uint16_t flags_of(PageKind kind) {
  if (kind == PageKind::kBranch) return page_flag::kBranch;
  return kind == PageKind::kLeaf ? page_flag::kLeaf : page_flag::kLeaf | page_flag::kPacked;
}

bool read_nodes(const Format& format, Bytes page, PageKind kind, size_t item_size, uint64_t number,
                std::vector<Node>& nodes, Faults& faults) {
  nodes.clear();
  const PageHeader header = PageHeader::read(format, page);
  const size_t start = format.header_size();
  if (header.lower <= start + 1 || header.lower > page.size()) {
    faults.add(
        {number, "a page's list of nodes is not empty and lies inside it", std::nullopt, header.lower});
    return false;
  }
  const size_t count = (header.lower - start) / 2;
  // One-byte packed items move `upper` outwards.
  const bool upper_inside = header.upper <= page.size() || kind == PageKind::kPacked;
  if (header.lower % 2 != 0 || header.lower > header.upper || !upper_inside) {
    faults.add(
        {number, "a page's free space lies between its list and its nodes", header.lower, header.upper});
  }

  if (kind == PageKind::kPacked) {
    if (start + count * item_size > page.size()) {
      faults.add({number, "packed duplicates fit their page", page.size(), start + count * item_size});
      return false;
    }
    for (size_t i = 0; i < count; ++i) nodes.push_back({page.substr(start + i * item_size, item_size), {}});
    return true;
  }

  for (size_t i = 0; i < count; ++i) {
    const size_t at = format.u16(page, start + 2 * i) + (format.is_10() ? start : 0);
    const bool usable =
        read_node(format, page, kind, at, nodes.emplace_back()) && at >= header.lower && at % 2 == 0;
    if (!usable || at < header.upper) {
      faults.add({number, "a node is aligned and lies inside its page", std::nullopt, at});
    }
    if (!usable) nodes.pop_back();
  }
  if (overlap(nodes)) faults.add({number, "nodes do not overlap"});
  return nodes.size() == count;
}

}  // namespace dsverify::lmdb
