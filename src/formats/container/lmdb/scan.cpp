#include "formats/container/lmdb/scan.hpp"

#include <utility>

#include "core/base/parallel.hpp"
#include "formats/container/lmdb/page.hpp"

namespace dsverify::lmdb {
namespace {

constexpr uint64_t kPartSize = 2 * kMiB;

class PageScanner {
 public:
  PageScanner(const Head& head, ScannedPart& part) : head_(head), format_(head.format), part_(part) {}

  void read(uint64_t number, Bytes page) {
    const PageHeader header = PageHeader::read(format_, page);
    if (header.number != number) return;
    if (header.flags == page_flag::kOverflow && header.run_length != 0) {
      const uint64_t room =
          uint64_t{header.run_length} * head_.page_size - format_.header_size() - head_.checksum_size;
      part_.runs.push_back({number * head_.page_size + format_.header_size(), room});
    }
    const bool packed = header.flags == flags_of(PageKind::kPacked);
    if (header.flags != flags_of(PageKind::kLeaf) && !packed) return;
    ScannedLeaf& leaf = part_.leaves.emplace_back();
    leaf.page = number;
    for (const Node& node :
         nodes_of(page, packed ? PageKind::kPacked : PageKind::kLeaf, packed_size(header, page))) {
      if (packed) {
        add(leaf, "", node.key);
      } else {
        read_node(node, leaf);
      }
    }
  }

 private:
  // Each item takes its size from the free space, which is all that a page without its tree tells.
  size_t packed_size(const PageHeader& header, Bytes page) const {
    const size_t count = (header.lower - format_.header_size()) / 2;
    const size_t used = page.size() - format_.header_size() - (header.upper - header.lower);
    return count == 0 || used > page.size() ? page.size() : used / count;
  }

  std::vector<Node> nodes_of(Bytes page, PageKind kind, size_t item_size) const {
    std::vector<Node> nodes;
    Faults ignored;
    read_nodes(format_, page, kind, item_size, 0, nodes, ignored);
    return nodes;
  }

  void add(ScannedLeaf& leaf, Bytes key, Bytes value) const {
    leaf.entries.push_back(
        {key,
         {part_.offset + static_cast<uint64_t>(value.data() - part_.bytes.data()), value.size()},
         value});
  }

  void read_node(const Node& node, ScannedLeaf& leaf) const {
    if (node.flags == 0) {
      add(leaf, node.key, node.data);
    } else if (node.flags == node_flag::kOverflow) {
      const uint64_t page = std::min(format_.word(node.data, 0), uint64_t{1} << 40);
      leaf.entries.push_back(
          {node.key, {page * head_.page_size + format_.header_size(), node.number}, {}, true});
    } else if (node.flags == node_flag::kTree && node.data.size() == format_.tree_record_size()) {
      leaf.trees.emplace_back(node.key.substr(0, node.key.find('\0')), TreeRecord::read(format_, node.data));
    } else if (node.flags == node_flag::kDuplicates && node.data.size() >= format_.header_size()) {
      const PageHeader header = PageHeader::read(format_, node.data);
      const PageKind kind = kind_of(header) == PageKind::kPacked ? PageKind::kPacked : PageKind::kLeaf;
      for (const Node& duplicate : nodes_of(node.data, kind, header.item_size))
        add(leaf, node.key, duplicate.key);
    }
  }

  const Head& head_;
  const Format& format_;
  ScannedPart& part_;
};

}  // namespace

void scan(const io::Source& file, const Head& head, const std::function<void(const ScannedPart&)>& on_part) {
  uint64_t next = 0;
  parallel::drain(
      [&]() -> parallel::Task {
        if (next >= file.size()) return {};
        return [&, offset = std::exchange(next, next + kPartSize)] {
          const io::Chunk chunk = file.read(offset, kPartSize);
          ScannedPart part{{}, {}, chunk.bytes(), offset};
          PageScanner scanner(head, part);
          for (uint64_t at = offset; at + head.page_size <= chunk.end(); at += head.page_size) {
            if (chunk.readable(at, head.page_size))
              scanner.read(at / head.page_size, chunk.slice(at, head.page_size - head.checksum_size));
          }
          on_part(part);
        };
      },
      {.when_slow = io::kReadersOfASlowLink / 4});
}

bool is_in_run(const io::Source& file, const Head& head, const Span& value) {
  const size_t header_size = head.format.header_size();
  if (value.offset + value.size > file.size()) return false;
  const PageHeader header =
      PageHeader::read(head.format, file.read(value.offset - header_size, header_size).bytes());
  return header.number == value.offset / head.page_size && header.flags == page_flag::kOverflow &&
         uint64_t{header.run_length} * head.page_size >= header_size + value.size;
}

}  // namespace dsverify::lmdb
