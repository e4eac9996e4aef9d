// The records that a manifest lists for one file, in all its trees.
#pragma once

#include "formats/manifest/reader.hpp"

namespace dsverify::versions {

// False for a container that is empty, or that is known by its bytes alone.
bool lists_records(const manifest::Reader& reader, const manifest::Entry& file);

// By tree, then by key, then by digest. Throws manifest::Damaged and manifest::Unreadable.
class ListedRecords {
 public:
  ListedRecords(const manifest::Reader& reader, const manifest::Container& container);
  ListedRecords(const ListedRecords&) = delete;
  ListedRecords& operator=(const ListedRecords&) = delete;
  ~ListedRecords() = default;

  bool done() const { return !records_ || records_->done(); }
  Bytes tree() const { return trees_[next_tree_ - 1].name; }
  Bytes key() const { return records_->key(); }
  hash::Sha256 digest() const { return from_raw_bytes<hash::Sha256>(records_->digest()); }
  void next();

 private:
  void skip_empty_trees();

  const manifest::Reader& reader_;
  std::vector<manifest::Tree> trees_;
  size_t next_tree_ = 0;
  std::unique_ptr<manifest::RecordReader> records_;
};

// The values of one key that only one of two versions has.
struct KeyDifference {
  std::string tree;
  std::string key;
  std::vector<hash::Sha256> only_before{};
  std::vector<hash::Sha256> only_after{};
};

// Takes both past the first key that either has. They are not both done.
KeyDifference pass_next_key(ListedRecords& before, ListedRecords& after);

}  // namespace dsverify::versions
