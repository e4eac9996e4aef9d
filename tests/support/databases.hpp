// Databases that liblmdb writes, and the places in them where tests do damage.
#pragma once

#include <lmdb.h>

#include <functional>
#include <map>
#include <memory>

#include "support/files.hpp"

namespace dsverify::test {

using Records = std::map<std::string, std::string>;

// "00000123"
std::string key(size_t number);
// Keys from key(0) on, with values that derive from them.
Records numbered_records(size_t count, size_t value_size);

class Transaction {
 public:
  explicit Transaction(MDB_txn* txn) : txn_(txn) {}

  // The main tree if the name is empty.
  MDB_dbi tree(const std::string& name = "", unsigned flags = 0);
  void put(Bytes key, Bytes value) { put(tree(), key, value); }
  void put(MDB_dbi tree, Bytes key, Bytes value);
  // Does nothing if it is absent.
  void erase(MDB_dbi tree, Bytes key);
  void drop(MDB_dbi tree, bool remove);

 private:
  MDB_txn* txn_;
};

class Environment {
 public:
  explicit Environment(const fs::path& path, unsigned flags = 0, size_t map_size = kGiB);

  void commit(const std::function<void(Transaction&)>& change);
  void compact_into(const fs::path& folder);

 private:
  std::unique_ptr<MDB_env, decltype(&mdb_env_close)> env_{nullptr, &mdb_env_close};
};

// Returns `path`.
fs::path write_database(const fs::path& path, const Records& records, size_t per_commit = 50,
                        unsigned flags = 0);

// What liblmdb reads in one tree of a sound database folder.
Records read_database(const fs::path& folder, const std::string& tree = "");

// A digest of all that liblmdb reads from a database folder, by cursor and by mdb_get, or null if it
// fails, crashes or hangs. It runs in a child process.
std::optional<std::string> read_with_liblmdb(const fs::path& folder);

// Finds things in a healthy 64-bit 0.9 file, sharing no code with the reader under test.
class Anatomy {
 public:
  static constexpr uint64_t kPage = 4096;
  // Offsets in a page, a node and a meta.
  static constexpr uint64_t kFlags = 10, kLower = 12, kUpper = 14, kRunLength = 12, kBody = 16;
  static constexpr uint64_t kNodeFlags = 4, kKeySize = 6, kKey = 8;
  static constexpr uint64_t kMagic = 16, kVersion = 20, kAddress = 24, kMapSize = 32, kPageSize = 40,
                            kFreeRoot = 80, kMainFlags = 92, kDepth = 94, kEntries = 120, kRoot = 128,
                            kLastPage = 136, kCommit = 144;

  explicit Anatomy(const fs::path& file) : bytes_(read_file(file)) {}

  // All are offsets in the file.
  uint64_t meta() const { return word(kPage + kCommit) > word(kCommit) ? kPage : 0; }
  uint64_t older_meta() const { return kPage - meta(); }
  uint64_t root() const { return word(meta() + kRoot) * kPage; }
  uint64_t free_root() const { return word(meta() + kFreeRoot) * kPage; }
  uint64_t node_at(uint64_t page, size_t index) const {
    return page + load<uint16_t>(bytes_, page + kBody + 2 * index);
  }
  uint64_t child(uint64_t branch, size_t index) const {
    return load<uint32_t>(bytes_, node_at(branch, index)) * kPage;
  }
  uint64_t leaf_of(Bytes key) const;
  uint64_t node_of(Bytes key) const;
  uint64_t data_of(uint64_t node) const { return node + kKey + key_at(node).size(); }
  uint64_t run_of(Bytes key) const { return word(data_of(node_of(key))) * kPage; }

  size_t node_count(uint64_t page) const { return (load<uint16_t>(bytes_, page + kLower) - kBody) / 2; }
  Bytes key_at(uint64_t node) const { return slice(node + kKey, load<uint16_t>(bytes_, node + kKeySize)); }
  std::vector<std::string> keys_in(uint64_t leaf) const;
  uint64_t word(uint64_t offset) const { return load<uint64_t>(bytes_, offset); }
  Bytes slice(uint64_t offset, uint64_t size) const { return Bytes(bytes_).substr(offset, size); }
  uint64_t size() const { return bytes_.size(); }

 private:
  std::string bytes_;
};

}  // namespace dsverify::test
