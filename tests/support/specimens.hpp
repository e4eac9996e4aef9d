// What the conformance suite needs to know of a format. Each that has records has at least one specimen.
#pragma once

#include "support/databases.hpp"
#include "support/outcome.hpp"

namespace dsverify::test {

// The records that named faults start from: 00000000.bin to 00000009.bin, of 9,000 bytes each.
Records ten_records();
std::string record_key(size_t number);

struct KnownFault {
  std::string name;
  std::function<void(const fs::path& file)> apply;
  Strings without_manifest;  // the findings
  Strings with_manifest;
  Strings bad;  // with a manifest
};

// A healthy file that a careless reader would refuse.
struct Oddity {
  std::string name;
  std::function<void(const fs::path& file)> write;
  uint64_t records;
};

struct Specimen {
  std::string name;
  std::string format;  // its name in the table of formats
  std::string file_name;
  // By the format's real writer.
  std::function<void(const fs::path& file, const Records& records)> write;
  // All that an independent reader gets, in any form that can be compared. Null if it fails.
  std::function<std::optional<std::string>(const fs::path& file)> read;
  std::string code_for_impostor;
  bool checksums_values = false;  // so that a changed value is found without a manifest
  bool needs_writers = false;
  bool numbers_records = false;  // and does not keep their names
  bool shows_every_cut = true;   // without a manifest
  std::vector<KnownFault> faults{};
  std::vector<Oddity> oddities{};
};

std::vector<Specimen> lmdb_specimens();
std::vector<Specimen> tar_specimens();
std::vector<Specimen> written_specimens();

}  // namespace dsverify::test
