#include "formats/container/lmdb/liblmdb.hpp"

#include <lmdb.h>

#include <memory>

namespace dsverify::lmdb {

bool is_native(const Format& format) {
  return format ==
         Format{MDB_VERSION_MAJOR == 0 ? kVersion09 : kVersion10, sizeof(size_t), std::endian::native};
}

Opinion ask_liblmdb(const std::string& path, const Head& head) {
  MDB_env* created = nullptr;
  int status = mdb_env_create(&created);
  const std::unique_ptr<MDB_env, decltype(&mdb_env_close)> env(created, &mdb_env_close);
  MDB_stat stat{};
  MDB_envinfo info{};
  if (status == 0) status = mdb_env_set_mapsize(env.get(), head.used_length());
  if (status == 0)
    status = mdb_env_open(env.get(), path.c_str(), MDB_RDONLY | MDB_NOLOCK | MDB_NOSUBDIR | MDB_NORDAHEAD, 0);
  if (status == 0) status = mdb_env_stat(env.get(), &stat);
  if (status == 0) status = mdb_env_info(env.get(), &info);
  // liblmdb's own codes are negative. An errno is about memory, descriptors or a file system without mmap.
  if (status != 0) return {mdb_strerror(status), status > 0, {}};

  Faults faults;
  const TreeRecord& main = head.meta.main;
  const uint64_t page = head.meta_page;
  faults.expect(page, "liblmdb finds the same commit", head.meta.commit, info.me_last_txnid);
  faults.expect(page, "liblmdb finds the same last page", head.meta.last_page, info.me_last_pgno);
  faults.expect(page, "liblmdb finds the same page size", head.page_size, stat.ms_psize);
  faults.expect(page, "liblmdb finds the same depth", main.depth, stat.ms_depth);
  faults.expect(page, "liblmdb finds as many entries", main.entries, stat.ms_entries);
  faults.expect(page, "liblmdb finds as many pages",
                main.branch_pages + main.leaf_pages + main.overflow_pages,
                stat.ms_branch_pages + stat.ms_leaf_pages + stat.ms_overflow_pages);
  return {.refusal = "", .disagreements = faults};
}

}  // namespace dsverify::lmdb
