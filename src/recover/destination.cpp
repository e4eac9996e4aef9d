#include "recover/destination.hpp"

#include <fcntl.h>

#include <filesystem>
#include <fstream>

#include "container/lmdb/walk.hpp"
#include "io/path.hpp"

namespace dsverify::recover {
namespace {

namespace fs = std::filesystem;

// liblmdb holds a lock on the first byte for as long as the environment is open.
bool is_locked(const std::string& lock_path) {
  const io::Descriptor lock(::open(lock_path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  struct flock query {};
  query.l_type = F_WRLCK;
  query.l_len = 1;
  return lock && ::fcntl(lock.get(), F_OFD_GETLK, &query) == 0 && query.l_type != F_UNLCK;
}

bool is_mapped(const std::string& path) {
  std::error_code error;
  for (fs::directory_iterator process("/proc", error), end; process != end; process.increment(error)) {
    std::ifstream maps(process->path() / "maps");
    for (std::string line; std::getline(maps, line);) {
      if (line.ends_with(" " + path)) return true;
    }
  }
  return false;
}

}  // namespace

Place place_of(const verify::Dataset& dataset, Bytes path) {
  std::error_code error;
  const fs::path root = fs::weakly_canonical(fs::absolute(dataset.root, error), error);
  const fs::path real = fs::weakly_canonical(root / path, error);
  // A link that is still there leads nowhere yet, and may lead anywhere.
  if (error || fs::is_symlink(real, error)) return {};
  if (!dataset.single_file.empty()) return {real, std::string(path)};
  return {real, std::string(io::relative_to(root.native(), real.native()).value_or(""))};
}

// Most loaders take no lock. Mappings come first: closing a lock file would drop this process's own lock.
bool is_open(const std::string& path) {
  return is_mapped(path) ||
         is_locked(io::name_of(path) == verify::kDataFileName ? io::join(io::folder_of(path), "lock.mdb")
                                                              : path + "-lock");
}

bool is_other_data(const io::File& file, const manifest::Database& expected, const hash::Kernel& kernel) {
  const lmdb::Head head = lmdb::read_head(file);
  if (head.state < lmdb::Head::State::kOpaque || file.failure()) return false;
  const lmdb::Meta& was = expected.meta;
  const auto is_listed = [&](const lmdb::Meta& meta) {
    return meta.commit == was.commit && !lmdb::compare_metas(0, was, meta);
  };
  if (head.format == expected.format && is_listed(head.meta)) return false;
  // A commit adds one and gives up no page, so the other meta has a flipped bit.
  if (head.other_meta && is_listed(*head.other_meta) &&
      (head.meta.commit != was.commit + 1 || head.meta.last_page < was.last_page))
    return false;
  if (!head.meta.laid_out_unlike(was)) return false;
  const bool other_commit = head.meta.commit != was.commit;
  if (head.faults ? head.meta.commit <= was.commit : other_commit) return !head.faults;
  if (head.state == lmdb::Head::State::kOpaque) return false;
  const lmdb::Walk walk = lmdb::walk(file, head, {kernel});
  return !walk.structure && !walk.cut && walk.leaked_pages == 0;
}

}  // namespace dsverify::recover
