// Sorted keys, each with a few bytes of facts, found by key or by position in bounded memory.
//
// They lie in blocks as a manifest's records do, so a database's index is its manifest, and opening it reads
// nothing. A block's keys are kept once it has been read, and its facts are read again in short runs.
#pragma once

#include <functional>
#include <memory>
#include <random>

#include "core/io/held_copy.hpp"
#include "formats/manifest/wire.hpp"

namespace dsverify::reading {

// Thread-safe. Its methods throw manifest::Damaged, and whatever `read` throws.
class KeyIndex {
 public:
  // Gives what of the range is there.
  using ReadRange = std::function<std::string(uint64_t offset, uint64_t size)>;
  static constexpr uint64_t kUsualBudget = 32 * kMiB;

  KeyIndex(ReadRange read, std::vector<manifest::RecordBlock> blocks, size_t facts_size,
           uint64_t budget = kUsualBudget);

  uint64_t size() const { return ends_.empty() ? 0 : ends_.back(); }
  // `position` is below size().
  std::string key_at(uint64_t position) const;
  // Null if it has no such key.
  std::optional<std::string> facts_of(Bytes key) const;

 private:
  struct Outline;

  std::shared_ptr<const Outline> outline_of(size_t block) const;
  std::shared_ptr<const Outline> read_outline(const manifest::RecordBlock& entry) const;

  ReadRange read_;
  std::vector<manifest::RecordBlock> blocks_;
  std::vector<uint64_t> ends_;  // the position after each block's last key
  size_t facts_size_;
  uint64_t budget_;

  mutable std::vector<std::shared_ptr<const Outline>> outlines_;  // by block
  mutable std::vector<size_t> kept_;                              // the blocks that have one
  mutable uint64_t kept_bytes_ = 0;
  mutable std::minstd_rand chooser_;
};

// Makes an index of keys that no manifest has in that form. Beyond a few megabytes it lies in `tmp_dir`.
class KeyIndexWriter {
 public:
  KeyIndexWriter(const std::string& tmp_dir, size_t facts_size)
      : file_(std::make_shared<io::HeldCopy>(tmp_dir)), facts_size_(facts_size) {}

  // Keys come in rising order. Throws io::Error.
  void add(Bytes key, Bytes facts);
  KeyIndex finish(uint64_t budget = KeyIndex::kUsualBudget);

 private:
  void end_block();

  std::shared_ptr<io::HeldCopy> file_;
  size_t facts_size_;
  std::vector<manifest::RecordBlock> blocks_;
  manifest::RecordBlock open_block_;
  std::string previous_key_;
  manifest::Encoder keys_;
  std::string facts_;
};

}  // namespace dsverify::reading
