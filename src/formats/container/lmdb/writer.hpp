// Writes a new database through liblmdb. Every method throws io::Error.
#pragma once

#include <memory>
#include <string>

#include "core/base/bytes.hpp"

struct MDB_env;
struct MDB_txn;

namespace dsverify::lmdb {

class Writer {
 public:
  // `bytes` and `records` say how much is to come. No lock file is made.
  Writer(std::string file, uint64_t bytes, uint64_t records, size_t trees);

  // The main tree, if the name is empty, comes first. A tree's keys come in bytewise order.
  void open_tree(const std::string& name, uint16_t flags);
  // False if liblmdb cannot store such a record.
  bool put(Bytes key, Bytes value);
  // Commits and syncs.
  void finish();

 private:
  void require(int status) const;
  MDB_txn* transaction();
  void commit();

  std::string file_;
  std::unique_ptr<MDB_env, void (*)(MDB_env*)> env_;
  std::unique_ptr<MDB_txn, void (*)(MDB_txn*)> txn_;
  unsigned tree_ = 0;
  uint16_t flags_ = 0;
  std::pair<size_t, size_t> first_sizes_;  // of this tree's first key and value
  uint64_t uncommitted_ = 0;
};

}  // namespace dsverify::lmdb
