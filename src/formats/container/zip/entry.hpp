// What a zip archive says of a member, in its directory and again before the member's data.
#pragma once

#include <optional>

#include "core/io/sorter.hpp"

namespace dsverify::zip {

constexpr Bytes kLocalSignature = "PK\3\4";
constexpr Bytes kDirectorySignature = "PK\1\2";
constexpr Bytes kEndSignature = "PK\5\6";
constexpr size_t kLocalHeaderSize = 30;
constexpr size_t kDirectoryHeaderSize = 46;
// Without zip64, sizes and offsets end here.
constexpr uint64_t kWrap = uint64_t{1} << 32;

struct Entry {
  enum Method : uint16_t { kStored = 0, kDeflated = 8, kZstd = 93 };
  enum class Kind : uint8_t { kFile, kOther };

  // From the fields that both headers have, which start with the version that is needed to read it.
  static Entry read(Bytes fields);
  // Takes the sizes, and then the offset, that did not fit their fields. False if `extra` is malformed.
  bool read_zip64(Bytes extra, uint64_t& offset);

  uint64_t stored_size = 0;
  uint64_t size = 0;
  uint32_t crc = 0;
  uint16_t method = kStored;
  uint8_t flags = 0;  // the first eight
  Kind kind = Kind::kFile;

  // Or stored as a patch, which is as opaque.
  bool encrypted() const { return (flags & 0x61) != 0; }
  // The sizes and the checksum follow the data.
  bool has_descriptor() const { return (flags & 8) != 0; }
};

// By the offset of the local header, with the name.
using Entries = io::Sorter<uint64_t, Entry, Bytes>;

}  // namespace dsverify::zip
