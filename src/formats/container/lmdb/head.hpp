// The two meta pages at the head of a database.
#pragma once

#include <algorithm>
#include <string>

#include "core/io/source.hpp"
#include "formats/container/lmdb/fault.hpp"
#include "formats/container/lmdb/format.hpp"

namespace dsverify::lmdb {

struct Meta {
  uint64_t fixed_address = 0;
  uint64_t map_size = 0;
  TreeRecord free;
  TreeRecord main;
  uint64_t last_page = 0;
  uint64_t commit = 0;  // the transaction id

  bool operator==(const Meta&) const = default;
  // Compaction resets the commit to 1, and a rebuild repeats its numbers: an equal commit need not be the
  // same file.
  bool laid_out_unlike(const Meta& other) const {
    return main.root != other.main.root || free.root != other.free.root || last_page != other.last_page;
  }
};

// What a manifest records of a head.
struct Header {
  Format format;
  uint32_t page_size = 0;
  Meta meta;
};

struct Head {
  enum class State {
    kNotLmdb,
    kCut,      // the file ends before its second meta
    kBroken,   // neither meta can be used
    kOpaque,   // encrypted, or of an unknown data version: its trees cannot be read
    kWalkable  // perhaps despite faults
  };

  State state = State::kNotLmdb;
  Format format;
  uint32_t page_size = 0;      // zero in an unknown data version
  uint32_t checksum_size = 0;  // at the end of each page or overflow run
  Meta meta;                   // the one that liblmdb would pick
  uint64_t meta_page = 0;
  std::optional<Meta> other_meta;
  Faults faults;
  std::string raw;  // both metas as read: a commit can leave a file's size and times as they were

  bool encrypted() const { return format.version == kVersion10 && meta.free.has(tree_flag::kEncrypted); }
  // Where the last page ends. A healthy file can be shorter, or far longer.
  uint64_t used_length() const { return (meta.last_page + 1) * page_size; }
  // How much of a file of this size matters.
  uint64_t covered(uint64_t file_size) const {
    return page_size == 0 ? file_size : std::min(file_size, used_length());
  }
};

// Whether a file that starts with these bytes carries LMDB's magic number.
constexpr size_t kMagicSpan = 32;
bool has_magic(Bytes start);

Head read_head(const io::Source& file);

// The fields in which `actual` differs, but for two that say nothing of the data: the map size, which any
// reader may change, and whether the database was made as a folder.
Faults compare_metas(uint64_t page, const Meta& expected, const Meta& actual);

}  // namespace dsverify::lmdb
