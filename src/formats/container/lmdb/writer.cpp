#include "formats/container/lmdb/writer.hpp"

#include <fcntl.h>
#include <lmdb.h>
#include <unistd.h>

#include "core/io/descriptor.hpp"
#include "formats/container/lmdb/format.hpp"

namespace dsverify::lmdb {
namespace {

constexpr uint64_t kBytesPerCommit = 32 * kMiB;
constexpr uint64_t kRecordOverhead = 64;

}  // namespace

Writer::Writer(std::string file, uint64_t bytes, uint64_t records, size_t trees)
    : file_(std::move(file)), env_(nullptr, mdb_env_close), txn_(nullptr, mdb_txn_abort) {
  MDB_env* env = nullptr;
  require(mdb_env_create(&env));
  env_.reset(env);
  // A page may be a third full, and copied once more before it is free again. The map takes no disk.
  require(mdb_env_set_mapsize(
      env, round_up(6 * (bytes + kRecordOverhead * records) + 64 * (kMiB + kKiB * trees), kMiB)));
  require(mdb_env_set_maxdbs(env, static_cast<MDB_dbi>(trees)));
  require(mdb_env_open(env, file_.c_str(), MDB_NOSUBDIR | MDB_NOLOCK | MDB_NOSYNC, 0666));
}

void Writer::require(int status) const {
  if (status == 0) return;
  // liblmdb reports a short write as EIO. One more write brings the real reason, such as a full disk.
  if (status == EIO) {
    const io::Descriptor file(::open(file_.c_str(), O_WRONLY | O_CLOEXEC));
    if (file &&
        !file.write_at(static_cast<uint64_t>(::lseek(file.get(), 0, SEEK_END)), std::string(kMiB, '\0')))
      throw io::Error(io::Error::Access::kWrite, file_);
  }
  throw io::Error(io::Error::Access::kWrite, file_,
                  status > 0               ? status
                  : status == MDB_MAP_FULL ? EFBIG
                                           : EINVAL);
}

MDB_txn* Writer::transaction() {
  if (txn_) return txn_.get();
  MDB_txn* txn = nullptr;
  require(mdb_txn_begin(env_.get(), nullptr, 0, &txn));
  txn_.reset(txn);
  return txn;
}

void Writer::commit() {
  if (txn_) require(mdb_txn_commit(txn_.release()));
  uncommitted_ = 0;
}

void Writer::open_tree(const std::string& name, uint16_t flags) {
  require(mdb_dbi_open(transaction(), name.empty() ? nullptr : name.c_str(), flags | MDB_CREATE, &tree_));
  flags_ = flags;
  first_sizes_ = {};
}

bool Writer::put(Bytes key, Bytes value) {
  if (first_sizes_.first == 0) first_sizes_ = {key.size(), value.size()};
  // liblmdb compares integers without looking at their sizes.
  if (((flags_ & tree_flag::kIntegerKey) != 0 && (key.size() != first_sizes_.first || key.size() % 2 != 0)) ||
      ((flags_ & tree_flag::kIntegerDup) != 0 &&
       (value.size() != first_sizes_.second || value.size() % 2 != 0))) {
    return false;
  }
  MDB_val k{key.size(), const_cast<char*>(key.data())};
  MDB_val v{value.size(), const_cast<char*>(value.data())};
  const int status = mdb_put(transaction(), tree_, &k, &v, flags_ == 0 ? MDB_APPEND : 0);
  if (status == MDB_BAD_VALSIZE) return false;
  require(status);
  if ((uncommitted_ += key.size() + value.size() + kRecordOverhead) >= kBytesPerCommit) commit();
  return true;
}

void Writer::finish() {
  commit();
  require(mdb_env_sync(env_.get(), 1));
}

}  // namespace dsverify::lmdb
