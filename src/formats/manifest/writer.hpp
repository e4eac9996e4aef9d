#pragma once

#include "core/io/atomic_file.hpp"
#include "formats/manifest/manifest.hpp"
#include "formats/manifest/reader.hpp"
#include "formats/manifest/wire.hpp"

namespace dsverify::manifest {

// Streams a manifest to disk. Nothing appears at the path before commit(). Blocks are stored in
// the order of the calls, which must not depend on scheduling. Throws io::Error.
class Writer {
 public:
  explicit Writer(const std::string& path);

  Block add_block(Bytes bytes);
  Pages add_pages(std::span<const hash::ExtentDigest> extents, uint64_t covered);
  // An entry of another manifest, with its records. Its pages are still to be added.
  Entry copy_entry(const Reader& reader, const Entry& entry);

  // Completes the file, and returns the checksum that a Reader will give.
  hash::Xxh128 finish(const Contents& contents);
  // Where it can be read between the two.
  std::string temporary_name() const { return file_.temporary_name(); }
  void commit();

 private:
  io::AtomicFile file_;
};

// Writes one container's records, in the order that RecordsDigest asks for.
class RecordWriter {
 public:
  explicit RecordWriter(Writer& writer) : writer_(writer) {}

  void add_tree(Bytes name, uint16_t flags);
  void add_record(Bytes key, const hash::Sha256& digest);
  uint64_t count() const { return count_; }
  // Returns the block of the index.
  Block finish();

 private:
  void flush();

  Writer& writer_;
  std::vector<Tree> trees_;
  RecordBlock open_block_;
  std::string previous_key_;
  Encoder keys_;
  std::string digests_;
  size_t key_bytes_ = 0;
  uint64_t count_ = 0;
};

}  // namespace dsverify::manifest
