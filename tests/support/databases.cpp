#include "support/databases.hpp"

#include <fmt/format.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "core/hash/digest.hpp"

namespace dsverify::test {
namespace {

void require(int status) {
  if (status != 0) throw std::runtime_error(mdb_strerror(status));
}

MDB_val value_of(Bytes bytes) { return {bytes.size(), const_cast<char*>(bytes.data())}; }
Bytes bytes_of(const MDB_val& value) { return {static_cast<const char*>(value.mv_data), value.mv_size}; }

// In the child, which exits without cleaning up.
void read_tree(MDB_txn* txn, MDB_dbi tree, bool main, hash::Sha256Stream& seen) {
  unsigned flags = 0;
  MDB_stat stat{};
  MDB_cursor* scan = nullptr;
  MDB_cursor* lookup = nullptr;
  if (mdb_dbi_flags(txn, tree, &flags) != 0 || mdb_stat(txn, tree, &stat) != 0 ||
      mdb_cursor_open(txn, tree, &scan) != 0 || mdb_cursor_open(txn, tree, &lookup) != 0) {
    _exit(1);
  }
  const bool duplicates = (flags & MDB_DUPSORT) != 0;
  MDB_val key{};
  MDB_val value{};
  int status = 0;
  while ((status = mdb_cursor_get(scan, &key, &value, MDB_NEXT)) == 0) {
    const std::string name(bytes_of(key));
    seen.update(fmt::format("{}:{}", name.size(), name));
    if (MDB_dbi named = 0;
        main && name.starts_with("tree") && mdb_dbi_open(txn, name.c_str(), 0, &named) == 0) {
      read_tree(txn, named, false, seen);
      continue;
    }
    MDB_val sought = key;
    MDB_val found = value;
    if (mdb_cursor_get(lookup, &sought, &found, duplicates ? MDB_GET_BOTH : MDB_SET) != 0) _exit(1);
    seen.update(bytes_of(value));
    seen.update(bytes_of(found));
  }
  if (status != MDB_NOTFOUND) _exit(1);
  if (!duplicates) seen.update(std::to_string(stat.ms_entries));
}

[[noreturn]] void read_in_child(const fs::path& folder, int pipe) {
  for (const int signal : {SIGSEGV, SIGBUS, SIGFPE, SIGABRT}) std::signal(signal, [](int) { _exit(1); });
  close(STDERR_FILENO);
  alarm(20);
  MDB_env* env = nullptr;
  MDB_txn* txn = nullptr;
  MDB_dbi main = 0;
  if (mdb_env_create(&env) != 0 || mdb_env_set_maxdbs(env, 16) != 0 || mdb_env_set_mapsize(env, kGiB) != 0 ||
      mdb_env_open(env, folder.c_str(), MDB_RDONLY | MDB_NOLOCK, 0) != 0 ||
      mdb_txn_begin(env, nullptr, MDB_RDONLY, &txn) != 0 || mdb_dbi_open(txn, nullptr, 0, &main) != 0) {
    _exit(1);
  }
  hash::Sha256Stream seen;
  read_tree(txn, main, true, seen);
  const hash::Sha256 digest = seen.finish();
  _exit(write(pipe, digest.data(), digest.size()) < 0 ? 1 : 0);
}

}  // namespace

std::string key(size_t number) { return fmt::format("{:08}", number); }

Records numbered_records(size_t count, size_t value_size) {
  Records records;
  for (size_t i = 0; i < count; ++i) records[key(i)] = noise(key(i), value_size);
  return records;
}

MDB_dbi Transaction::tree(const std::string& name, unsigned flags) {
  MDB_dbi tree = 0;
  require(mdb_dbi_open(txn_, name.empty() ? nullptr : name.c_str(), flags | (name.empty() ? 0 : MDB_CREATE),
                       &tree));
  return tree;
}

void Transaction::put(MDB_dbi tree, Bytes key, Bytes value) {
  MDB_val k = value_of(key);
  MDB_val v = value_of(value);
  require(mdb_put(txn_, tree, &k, &v, 0));
}

void Transaction::erase(MDB_dbi tree, Bytes key) {
  MDB_val k = value_of(key);
  if (const int status = mdb_del(txn_, tree, &k, nullptr); status != MDB_NOTFOUND) require(status);
}

void Transaction::drop(MDB_dbi tree, bool remove) { require(mdb_drop(txn_, tree, remove ? 1 : 0)); }

Environment::Environment(const fs::path& path, unsigned flags, size_t map_size) {
  fs::create_directories((flags & MDB_NOSUBDIR) != 0 ? path.parent_path() : path);
  MDB_env* env = nullptr;
  require(mdb_env_create(&env));
  env_.reset(env);
  require(mdb_env_set_maxdbs(env, 16));
  require(mdb_env_set_mapsize(env, map_size));
  require(mdb_env_open(env, path.c_str(), flags | MDB_NOSYNC, 0644));
}

void Environment::commit(const std::function<void(Transaction&)>& change) {
  MDB_txn* txn = nullptr;
  require(mdb_txn_begin(env_.get(), nullptr, 0, &txn));
  Transaction transaction(txn);
  change(transaction);
  require(mdb_txn_commit(txn));
}

void Environment::compact_into(const fs::path& folder) {
  fs::create_directories(folder);
  require(mdb_env_copy2(env_.get(), folder.c_str(), MDB_CP_COMPACT));
}

fs::path write_database(const fs::path& path, const Records& records, size_t per_commit, unsigned flags) {
  Environment env(path, flags);
  for (auto next = records.begin(); next != records.end();) {
    env.commit([&](Transaction& txn) {
      for (size_t i = 0; i < per_commit && next != records.end(); ++i, ++next)
        txn.put(next->first, next->second);
    });
  }
  return path;
}

Records read_database(const fs::path& folder, const std::string& tree) {
  MDB_env* env = nullptr;
  require(mdb_env_create(&env));
  const std::unique_ptr<MDB_env, decltype(&mdb_env_close)> closer(env, &mdb_env_close);
  require(mdb_env_set_maxdbs(env, 16));
  require(mdb_env_open(env, folder.c_str(), MDB_RDONLY | MDB_NOLOCK, 0));
  MDB_txn* txn = nullptr;
  MDB_dbi dbi = 0;
  MDB_cursor* cursor = nullptr;
  require(mdb_txn_begin(env, nullptr, MDB_RDONLY, &txn));
  require(mdb_dbi_open(txn, tree.empty() ? nullptr : tree.c_str(), 0, &dbi));
  require(mdb_cursor_open(txn, dbi, &cursor));
  Records records;
  for (MDB_val key{}, value{}; mdb_cursor_get(cursor, &key, &value, MDB_NEXT) == 0;)
    records.emplace(bytes_of(key), bytes_of(value));
  mdb_cursor_close(cursor);
  mdb_txn_abort(txn);
  return records;
}

std::optional<std::string> read_with_liblmdb(const fs::path& folder) {
  std::array<int, 2> ends{};
  if (pipe(ends.data()) != 0) throw std::runtime_error("pipe");
  const pid_t child = fork();
  if (child == 0) read_in_child(folder, ends[1]);
  close(ends[1]);
  std::string digest(sizeof(hash::Sha256), '\0');
  const bool whole = read(ends[0], digest.data(), digest.size()) == static_cast<ssize_t>(digest.size());
  close(ends[0]);
  waitpid(child, nullptr, 0);
  return whole ? std::optional(digest) : std::nullopt;
}

uint64_t Anatomy::leaf_of(Bytes key) const {
  uint64_t page = root();
  while (load<uint16_t>(bytes_, page + kFlags) == 1) {
    size_t index = 0;
    while (index + 1 < node_count(page) && key_at(node_at(page, index + 1)) <= key) ++index;
    page = child(page, index);
  }
  return page;
}

uint64_t Anatomy::node_of(Bytes key) const {
  const uint64_t leaf = leaf_of(key);
  for (size_t i = 0; i < node_count(leaf); ++i) {
    if (key_at(node_at(leaf, i)) == key) return node_at(leaf, i);
  }
  throw std::runtime_error("no such key");
}

std::vector<std::string> Anatomy::keys_in(uint64_t leaf) const {
  std::vector<std::string> keys;
  for (size_t i = 0; i < node_count(leaf); ++i) keys.emplace_back(key_at(node_at(leaf, i)));
  return keys;
}

}  // namespace dsverify::test
