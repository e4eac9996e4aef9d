#include "formats/container/lmdb/head.hpp"

#include <algorithm>

namespace dsverify::lmdb {
namespace {

constexpr uint32_t kMinPageSize = 256;
constexpr uint32_t kMaxPageSize = 65536;
constexpr size_t kLongestMeta = 160;

// The place of the magic number tells the layout, whatever the version field beside it says.
std::optional<Format> format_by_magic(Bytes start) {
  for (const std::endian order : {std::endian::little, std::endian::big}) {
    for (const Format format :
         {Format{kVersion09, 8, order}, {kVersion09, 4, order}, {kVersion10, 8, order}}) {
      const size_t at = format.header_size();
      if (start.size() >= at + 4 && format.u32(start, at) == kMagic) return format;
    }
  }
  return std::nullopt;
}

struct Slot {
  Format format;
  PageHeader header;
  uint32_t version = 0;
  Meta meta;
  std::string raw;

  uint32_t page_size() const { return meta.free.pad; }
};

std::optional<Slot> read_slot(const io::Source& file, uint64_t offset) {
  std::string raw(file.read(offset, kLongestMeta).bytes());
  const std::optional<Format> format = format_by_magic(raw);
  if (!format) return std::nullopt;
  raw.resize(kLongestMeta);
  const size_t w = format->word_size;
  const size_t body = format->header_size() + 8;
  const size_t free = body + 2 * w;
  const size_t main = free + format->tree_record_size();
  const size_t tail = main + format->tree_record_size();
  const Meta meta{format->word(raw, body),
                  format->word(raw, body + w),
                  TreeRecord::read(*format, Bytes(raw).substr(free)),
                  TreeRecord::read(*format, Bytes(raw).substr(main)),
                  format->page_number(raw, tail),
                  format->word(raw, tail + w)};
  return Slot{*format, PageHeader::read(*format, raw), format->u32(raw, body - 4), meta, raw};
}

bool valid_page_size(uint32_t size) {
  return std::has_single_bit(size) && size >= kMinPageSize && size <= kMaxPageSize;
}

// The second slot's offset is the page size. It is searched for if the first slot cannot tell.
std::optional<Slot> find_second_slot(const io::Source& file, Head& head) {
  if (valid_page_size(head.page_size)) {
    if (auto slot = read_slot(file, head.page_size)) return slot;
  }
  for (uint32_t size = kMinPageSize; size <= kMaxPageSize; size *= 2) {
    if (auto slot = read_slot(file, size); slot && slot->header.number == 1 && slot->page_size() == size) {
      head.page_size = size;
      return slot;
    }
  }
  return std::nullopt;
}

void check_slot(const std::optional<Slot>& slot, uint64_t page, Head& head) {
  if (!slot) return head.faults.add({page, "a meta page carries LMDB's magic number"});
  head.faults.expect(page, "a page stores its own number", page, slot->header.number);
  head.faults.expect(page, "a meta page has the meta flag alone", page_flag::kMeta, slot->header.flags);
  head.faults.expect(page, "both meta pages give the data version", head.format.version, slot->version);
  head.faults.expect(page, "both meta pages give the page size", head.page_size, slot->page_size());
  const uint64_t commit = slot->meta.commit;
  if (commit != 0 && commit % 2 != page) {
    head.faults.add({page, "commits alternate between the meta pages", std::nullopt, commit});
  }
}

void check_succession(const Meta& older, Head& head) {
  if (head.format.is_10()) return;
  if (head.meta.commit != 0) {
    head.faults.expect(head.meta_page, "the meta pages hold consecutive commits", older.commit + 1,
                       head.meta.commit);
  }
  if (head.meta.last_page < older.last_page) {
    head.faults.add({head.meta_page, "the last page never moves back", older.last_page, head.meta.last_page});
  }
}

// liblmdb maps both lengths, and fails with ENOMEM if it cannot.
void check_lengths(uint64_t file_size, Head& head) {
  const uint64_t address_space = uint64_t{1} << (head.format.word_size == 8 ? 47 : 32);
  if (head.meta.map_size >= address_space) {
    head.faults.add({head.meta_page, "the map size fits an address space", std::nullopt, head.meta.map_size});
  }
  if (head.meta.last_page == 0 || head.meta.last_page >= address_space / head.page_size) {
    head.faults.add(
        {head.meta_page, "the last page fits an address space", std::nullopt, head.meta.last_page});
    head.meta.last_page = std::max<uint64_t>(file_size / head.page_size, kFirstDataPage) - 1;
  }
}

}  // namespace

bool has_magic(Bytes start) { return format_by_magic(start).has_value(); }

Head read_head(const io::Source& file) {
  Head head;
  const std::optional<Slot> first = read_slot(file, 0);
  if (first) head.page_size = first->page_size();
  const std::optional<Slot> second = find_second_slot(file, head);
  const Slot* current = first ? &*first : nullptr;
  if (second && (!first || second->meta.commit > first->meta.commit)) current = &*second;
  if (current == nullptr) return head;

  head.format = current->format;
  head.meta = current->meta;
  head.meta_page = second && current == &*second ? 1 : 0;
  head.raw = (first ? first->raw : "") + (second ? second->raw : "");
  if (first && first->version != head.format.version && first->header.number == 0 &&
      (second ? second->version == first->version : !valid_page_size(head.page_size))) {
    head.state = Head::State::kOpaque;
    head.format.version = first->version;
    head.page_size = 0;
    head.meta = {};
    return head;
  }
  if (file.size() < kLongestMeta + (valid_page_size(head.page_size) ? head.page_size : 0)) {
    head.state = Head::State::kCut;
    return head;
  }
  if (!valid_page_size(head.page_size)) {
    head.faults.add({0, "the page size is a power of two from 256 to 65,536", std::nullopt, head.page_size});
    head.state = Head::State::kBroken;
    return head;
  }

  check_slot(first, 0, head);
  check_slot(second, 1, head);
  if (first && second)
    check_succession(head.other_meta.emplace((head.meta_page == 0 ? second : first)->meta), head);
  check_lengths(file.size(), head);
  head.state = head.encrypted() ? Head::State::kOpaque : Head::State::kWalkable;
  if (head.format.is_10()) {
    const uint32_t size = head.format.u16(file.read(head.page_size - 2, 2).bytes(), 0);
    if (size <= head.page_size / 2) {
      head.checksum_size = size;
    } else {
      head.faults.add({0, "a page's checksum leaves room for its data", std::nullopt, size});
    }
  }
  return head;
}

Faults compare_metas(uint64_t page, const Meta& expected, const Meta& actual) {
  Faults faults;
  faults.expect(page, "a commit keeps its fixed address", expected.fixed_address, actual.fixed_address);
  faults.expect(page, "a commit keeps its last page", expected.last_page, actual.last_page);
  for (const auto tree : {&Meta::free, &Meta::main}) {
    const TreeRecord& was = expected.*tree;
    const TreeRecord& is = actual.*tree;
    const unsigned compared = tree == &Meta::free ? ~unsigned{tree_flag::kNoSubdir} : ~0U;
    faults.expect(page, "a commit keeps its trees' pad field", was.pad, is.pad);
    faults.expect(page, "a commit keeps its trees' flags", was.flags & compared, is.flags & compared);
    faults.expect(page, "a commit keeps its trees' depth", was.depth, is.depth);
    faults.expect(page, "a commit keeps its branch page counts", was.branch_pages, is.branch_pages);
    faults.expect(page, "a commit keeps its leaf page counts", was.leaf_pages, is.leaf_pages);
    faults.expect(page, "a commit keeps its overflow page counts", was.overflow_pages, is.overflow_pages);
    faults.expect(page, "a commit keeps its entry counts", was.entries, is.entries);
    faults.expect(page, "a commit keeps its root pages", was.root, is.root);
  }
  return faults;
}

}  // namespace dsverify::lmdb
