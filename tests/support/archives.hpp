// Archives that libarchive writes and reads. It shares no code with the reader under test.
#pragma once

#include <vector>

#include "support/databases.hpp"

namespace dsverify::test {

// In order, and a name may repeat.
using Members = std::vector<std::pair<std::string, std::string>>;

Members members_of(const Records& records);
// 000000.jpg, 000000.cls and so on, with labels from 0 to 2.
Members labelled_images(size_t count, size_t first = 0);

// `format` is "pax", "gnutar", "ustar", "v7tar" or even "zip"; `filter` is empty, "gzip" or "zstd".
std::string tar_of(const Members& members, const std::string& format = "gnutar",
                   const std::string& filter = "");

struct Extracted {
  Records records;  // the regular files that were read whole
  bool ended_well = false;
};

Extracted read_with_libarchive(const fs::path& file);

// Of a plain archive, with a field of the header at `header` replaced and its checksum mended.
std::string with_field(std::string archive, size_t header, size_t field, Bytes value);
constexpr size_t kSizeField = 124;
constexpr size_t kTypeField = 156;

}  // namespace dsverify::test
