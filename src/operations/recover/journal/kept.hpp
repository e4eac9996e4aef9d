// What commands have kept of the files that they replaced: a stack with one level for each command.
// docs/keeping.md specifies the files.
#pragma once

#include <map>
#include <set>

#include "core/hash/digest.hpp"
#include "integrity/dataset/dataset.hpp"

namespace dsverify::recover {

// What had one path.
struct KeptFile {
  enum class Kind : uint8_t { kNothing, kFolder, kLink, kFile };

  std::string path;
  Kind kind = Kind::kNothing;
  std::string target{};  // of a link; or the path that a file was moved to
  uint64_t size = 0;
  uint64_t modified_ns = 0;
  uint32_t mode = 0;
  uint32_t owner = 0;
  uint32_t group = 0;
  // Of all its extents. Those that the level has no bytes for are still in the dataset, under its path or its
  // target.
  std::vector<hash::Xxh128> extents{};
};

// Its methods throw io::Error.
struct Level {
  struct Range {
    uint64_t offset = 0;
    uint64_t size = 0;
  };

  // Null if its index is damaged.
  static std::optional<Level> read(const Dataset& dataset, uint64_t number);
  void write_index(const std::string& path_on_disk) const;
  bool has_all_of(const KeptFile& file) const;

  uint64_t number = 0;
  bool by_undo = false;   // it holds what an undo replaced, and lies at the bottom
  std::string version{};  // the fingerprint of the manifests under which its files fit the rest
  std::vector<KeptFile> files{};
  std::map<hash::Xxh128, Range> pieces{};  // in the file of bytes
  std::set<hash::Xxh128> written{};  // the extents that commands have put into files that are kept in part
};

// These two give paths in the dataset.
std::string index_of_level(const Dataset& dataset, uint64_t number);
std::string bytes_of_level(const Dataset& dataset, uint64_t number);

// In the order in which they were made.
std::vector<uint64_t> level_numbers(const Dataset& dataset);
uint64_t unused_level_number(const Dataset& dataset);

}  // namespace dsverify::recover
