// What a manifest says of a dataset. docs/manifest-format.md specifies the file.
#pragma once

#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <system_error>
#include <vector>

#include "core/hash/extent.hpp"
#include "core/io/path_tree.hpp"
#include "dsverify/options.hpp"
#include "formats/container/lmdb/head.hpp"

namespace dsverify::manifest {

// Larger plain files have extents, so that all cores can check one.
constexpr uint64_t kLargestSmallFile = 8 * kMiB;

// The file is not a whole, readable manifest.
class Damaged : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// The system would not let it be read.
class Unreadable : public std::system_error {
 public:
  explicit Unreadable(int error) : std::system_error(error, std::generic_category()) {}
};

// A checksummed range of the manifest file.
struct Block {
  uint64_t offset = 0;
  uint64_t size = 0;
  hash::Xxh128 checksum{};
};

struct Pages {
  uint64_t covered = 0;  // how many bytes from the start of the file
  hash::Sha256 digest{};
  std::vector<Block> blocks;  // of extent digests
};

// What is known of a file's records.
struct Container {
  std::string format;
  // Only a database has one. It is what tells a database, which is known by its records,
  // from other containers, which are known by their bytes.
  std::optional<lmdb::Header> header{};
  bool opaque = false;  // it has pages and no records
  uint64_t records = 0;
  Block index{};  // of its trees
};

struct Entry {
  io::Path path;  // empty if the dataset is this one file
  uint64_t size = 0;
  // Of a file's bytes, a database's records or an opaque database's pages.
  hash::Sha256 digest{};
  hash::Xxh128 xxh128{};           // of a small plain file
  std::unique_ptr<Pages> pages{};  // of the others
  std::unique_ptr<Container> container{};

  const Container* database() const { return container && container->header ? container.get() : nullptr; }
};

// What the source had to meet beyond the rules of every manifest. An update asks the same.
struct Demands {
  bool decode = false;
  bool strict = false;
  bool no_leaks = false;
  std::optional<uint64_t> classes{};
  std::optional<WantedShape> shape{};
  bool description = false;  // --description was given

  bool any() const { return decode || strict; }
};

struct Contents {
  hash::Sha256 dataset_id{};
  std::vector<std::string> excludes;
  std::vector<std::string> includes;  // globs of by-products that count as data
  std::vector<std::string> ignored;   // codes that the source was let off
  std::vector<std::string> phases;    // those that the source passed
  Demands demands;
  std::vector<Entry> files;       // sorted by path
  std::vector<io::Path> folders;  // sorted

  io::PathTree paths;  // those of `files` and `folders`, if they were read from a file

  bool single_file() const { return files.size() == 1 && files[0].path.empty(); }
};

struct RecordBlock {
  std::string first_key;
  uint64_t records = 0;
  Block block;
};

struct Tree {
  std::string name;  // empty for the main tree
  uint16_t flags = 0;
  std::vector<RecordBlock> blocks;
};

// The digest of a database's records. Trees come by name; records by key, then by digest.
class RecordsDigest {
 public:
  void add_tree(Bytes name, uint16_t flags);
  void add_record(Bytes key, const hash::Sha256& digest);
  hash::Sha256 finish();

 private:
  hash::Sha256Stream stream_;
  std::string pending_;
};

hash::Sha256 dataset_id(const std::vector<Entry>& files);

}  // namespace dsverify::manifest
