// LMDB's on-disk layout, for any writer's word size, byte order and data version.
#pragma once

#include <bit>
#include <cstdint>

#include "core/base/bytes.hpp"

namespace dsverify::lmdb {

constexpr uint32_t kMagic = 0xBEEFC0DE;
constexpr uint32_t kVersion09 = 1;
constexpr uint32_t kVersion10 = 3;
constexpr uint64_t kFirstDataPage = 2;
constexpr unsigned kMaxDepth = 32;
constexpr uint64_t kNoPage = ~uint64_t{0};

namespace page_flag {
constexpr uint16_t kBranch = 0x01;
constexpr uint16_t kLeaf = 0x02;
constexpr uint16_t kOverflow = 0x04;
constexpr uint16_t kMeta = 0x08;
constexpr uint16_t kDirty = 0x10;
constexpr uint16_t kPacked = 0x20;  // P_LEAF2
constexpr uint16_t kSubPage = 0x40;
}  // namespace page_flag

namespace node_flag {
constexpr uint16_t kOverflow = 0x01;
constexpr uint16_t kTree = 0x02;
constexpr uint16_t kDuplicates = 0x04;
constexpr uint16_t kAll = 0x07;
}  // namespace node_flag

namespace tree_flag {
constexpr uint16_t kReverseKey = 0x02;
constexpr uint16_t kDupSort = 0x04;
constexpr uint16_t kIntegerKey = 0x08;
constexpr uint16_t kDupFixed = 0x10;
constexpr uint16_t kIntegerDup = 0x20;
constexpr uint16_t kReverseDup = 0x40;
constexpr uint16_t kAll = 0x7E;
// In the free tree's record, which holds the environment's flags.
constexpr uint16_t kNoSubdir = 0x4000;
constexpr uint16_t kEncrypted = 0x2000;
}  // namespace tree_flag

struct Format {
  uint32_t version = kVersion09;
  size_t word_size = 8;
  std::endian order = std::endian::little;

  bool operator==(const Format&) const = default;

  bool is_10() const { return version != kVersion09; }
  size_t header_size() const { return word_size * (is_10() ? 2 : 1) + 8; }
  size_t tree_record_size() const { return 8 + 5 * word_size; }

  // None of these checks bounds.
  uint16_t u16(Bytes bytes, size_t at) const { return load<uint16_t>(bytes, at, order); }
  uint32_t u32(Bytes bytes, size_t at) const { return load<uint32_t>(bytes, at, order); }
  uint64_t word(Bytes bytes, size_t at) const {
    return word_size == 8 ? load<uint64_t>(bytes, at, order) : u32(bytes, at);
  }
  // A word in which all ones stand for no page.
  uint64_t page_number(Bytes bytes, size_t at) const {
    const uint64_t number = word(bytes, at);
    return word_size == 4 && number == UINT32_MAX ? kNoPage : number;
  }
};

struct PageHeader {
  uint64_t number = 0;
  uint16_t item_size = 0;
  uint16_t flags = 0;
  // From the start of the page, in either version.
  uint32_t lower = 0;
  uint32_t upper = 0;
  // On an overflow page, in place of lower and upper.
  uint32_t run_length = 0;

  // `page` holds at least format.header_size() bytes.
  static PageHeader read(const Format& format, Bytes page) {
    const size_t end = format.header_size();
    const auto base = static_cast<uint32_t>(format.is_10() ? end : 0);
    return {format.word(page, 0),
            format.u16(page, end - 8),
            format.u16(page, end - 6),
            base + format.u16(page, end - 4),
            base + format.u16(page, end - 2),
            format.u32(page, end - 4)};
  }
};

struct TreeRecord {
  uint32_t pad = 0;  // the page size in the free tree; the item size in a DUPFIXED tree of duplicates
  uint16_t flags = 0;
  uint16_t depth = 0;
  uint64_t branch_pages = 0;
  uint64_t leaf_pages = 0;
  uint64_t overflow_pages = 0;
  uint64_t entries = 0;
  uint64_t root = kNoPage;

  bool operator==(const TreeRecord&) const = default;
  bool has(uint16_t flag) const { return (flags & flag) != 0; }

  // `bytes` holds at least format.tree_record_size() bytes.
  static TreeRecord read(const Format& format, Bytes bytes) {
    const size_t w = format.word_size;
    return {format.u32(bytes, 0),          format.u16(bytes, 4),
            format.u16(bytes, 6),          format.word(bytes, 8),
            format.word(bytes, 8 + w),     format.word(bytes, 8 + 2 * w),
            format.word(bytes, 8 + 3 * w), format.page_number(bytes, 8 + 4 * w)};
  }
};

}  // namespace dsverify::lmdb
