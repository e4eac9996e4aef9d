#pragma once

#include "core/io/file.hpp"
#include "core/io/held_copy.hpp"
#include "formats/manifest/manifest.hpp"
#include "formats/manifest/wire.hpp"

namespace dsverify::manifest {

// Opening reads the list of files; extents and records are read when asked for. No block is used
// before its checksum has passed. Thread-safe. Throws Damaged and Unreadable.
class Reader {
 public:
  explicit Reader(std::string path);
  explicit Reader(io::HeldCopy copy);

  const Contents& contents() const { return contents_; }
  // The directory's, which covers every block through the checksums that it holds.
  const hash::Xxh128& checksum() const { return checksum_; }
  std::vector<hash::ExtentDigest> extents(const Pages& pages) const;
  std::vector<Tree> trees(const Container& container) const;
  std::string read(const Block& block) const;
  // Holds every block to its checksum.
  void read_all() const;
  // The file's own bytes, to copy it by.
  uint64_t size() const { return size_; }
  std::string read_range(uint64_t offset, uint64_t size) const;

  // From now on, in another file that has the same bytes. Not thread-safe.
  void read_from(std::string path) { path_ = std::move(path); }

 private:
  void read_sections();
  void read_files(const std::vector<Block>& blocks);

  std::string path_;
  std::optional<io::HeldCopy> copy_;  // read in place of the path
  uint64_t size_ = 0;
  hash::Xxh128 checksum_{};
  Contents contents_;
  std::vector<Block> unknown_sections_;
};

// One tree's records, by key and then by digest. Holds one block at a time.
class RecordReader {
 public:
  RecordReader(const Reader& reader, const Tree& tree) : reader_(reader), tree_(tree) { next(); }

  bool done() const { return done_; }
  Bytes key() const { return key_; }
  Bytes digest() const { return digest_; }
  void next();
  // To the first record whose key is not below `key`, without reading the blocks on the way.
  void skip_to(Bytes key);
  void skip_all() { done_ = true; }

 private:
  const Reader& reader_;
  const Tree& tree_;
  size_t next_block_ = 0;
  std::string block_;
  std::string unpacked_keys_;
  Decoder keys_;
  Decoder digests_;
  std::string key_;
  Bytes digest_;
  bool done_ = false;
};

}  // namespace dsverify::manifest
