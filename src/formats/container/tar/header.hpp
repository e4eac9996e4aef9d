// One header block of a tar archive: v7, ustar or GNU. And the records of a pax header.
#pragma once

#include "core/base/bytes.hpp"

namespace dsverify::tar {

constexpr uint64_t kBlock = 512;
constexpr uint64_t kEndMarkerSize = 2 * kBlock;
// Writers fill the last record with zeros, and this is their usual size of a record.
constexpr uint64_t kUsualRecord = 20 * kBlock;

// Each takes any number of bytes.
bool has_valid_checksum(Bytes block);
bool has_ustar_magic(Bytes block);

struct Header {
  enum class Kind {
    kFile,
    kSparseFile,  // GNU's old form
    kNoData,      // a folder, link, device or FIFO, whatever its size says
    kPax,         // its data overrides fields of the next header
    kLongName,    // its data is the next header's name
    kOtherData,
  };

  // `block` is whole.
  static Header read(Bytes block);

  Kind kind = Kind::kFile;
  std::string name;
  std::optional<uint64_t> size;  // null if it is no number, or no file could be so long
  bool map_continues = false;    // blocks of a sparse file's map come before its data
  bool is_hard_link = false;
};

// Whether another such block follows one of a sparse file's map.
bool sparse_map_continues(Bytes block);

// What extended headers say of the next member.
struct Overrides {
  // False if the records are malformed.
  bool read_pax(Bytes records);

  std::optional<std::string> name;
  std::optional<uint64_t> size;
  bool sparse = false;

 private:
  bool apply(Bytes key, Bytes value);

  bool has_sparse_name_ = false;
};

}  // namespace dsverify::tar
