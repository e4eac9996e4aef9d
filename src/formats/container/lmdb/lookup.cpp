#include "formats/container/lmdb/lookup.hpp"

#include "formats/container/lmdb/order.hpp"
#include "formats/container/lmdb/page.hpp"

namespace dsverify::lmdb {
namespace {

bool is_data_page(const Head& head, uint64_t number) {
  return number >= kFirstDataPage && number <= head.meta.last_page;
}

// The run's header is read first, so that a damaged size does not reserve gigabytes.
void read_overflow_value(const ReadRange& read, const Head& head, const Node& node, Lookup& lookup) {
  const uint64_t number = head.format.word(node.data, 0);
  const size_t header_size = head.format.header_size();
  if (!is_data_page(head, number)) {
    lookup.sound = false;
    return;
  }
  const uint64_t start = number * head.page_size;
  const PageHeader header = PageHeader::read(head.format, read(start, header_size));
  const bool fits_run = header_size + node.number <= uint64_t{header.run_length} * head.page_size;
  if (!fits_run || header.number != number) lookup.sound = false;
  if (fits_run || node.number <= 16 * kMiB) lookup.value = read(start + header_size, node.number);
}

}  // namespace

Lookup look_up(const ReadRange& read, const Head& head, const TreeRecord& tree, Bytes key) {
  Lookup lookup;
  if (tree.root == kNoPage) return lookup;
  const Order order = Order::of_keys(tree, head.format);
  const auto is_not_above_key = [&](const Node& node) { return !order.less(key, node.key); };
  std::vector<Node> nodes;
  uint64_t number = tree.root;
  for (unsigned depth = 0; depth < kMaxDepth && is_data_page(head, number); ++depth) {
    const std::string page = read(number * head.page_size, head.page_size - head.checksum_size);
    const PageHeader header = PageHeader::read(head.format, page);
    const std::optional<PageKind> kind = kind_of(header);
    if (!kind || kind == PageKind::kPacked) break;
    Faults faults;
    read_nodes(head.format, page, *kind, 0, number, nodes, faults);
    if (nodes.empty()) break;
    if (faults || header.number != number) lookup.sound = false;

    // The first key of a branch is not stored, and counts as the lowest that there can be.
    const Node& node = *std::prev(std::partition_point(nodes.begin() + 1, nodes.end(), is_not_above_key));
    if (kind == PageKind::kBranch) {
      number = node.number;
      continue;
    }
    if (node.key != key) return lookup;
    lookup.is_tree = (node.flags & node_flag::kTree) != 0;
    if ((node.flags & node_flag::kOverflow) != 0) {
      read_overflow_value(read, head, node, lookup);
    } else {
      lookup.value = node.data;
    }
    return lookup;
  }
  return {.sound = false};
}

std::optional<TreeRecord> find_tree(const ReadRange& read, const Head& head, Bytes name) {
  if (name.empty()) return head.meta.main;
  // LMDB 1.0 stores a name with its NUL.
  const std::string key = head.format.is_10() ? std::string(name) + '\0' : std::string(name);
  const Lookup lookup = look_up(read, head, head.meta.main, key);
  if (!lookup.is_tree || !lookup.value || lookup.value->size() != head.format.tree_record_size())
    return std::nullopt;
  return TreeRecord::read(head.format, *lookup.value);
}

}  // namespace dsverify::lmdb
