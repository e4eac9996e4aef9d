#include "recover/destination.hpp"

#include <fcntl.h>

#include <filesystem>
#include <fstream>

#include "io/path.hpp"
#include "lmdb/walk.hpp"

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

std::optional<std::string> place_of(const verify::Dataset& dataset, Bytes path) {
  std::error_code error;
  const fs::path root = fs::weakly_canonical(fs::absolute(dataset.root, error), error);
  const fs::path place = fs::weakly_canonical(root / path, error);
  // A link that is still there leads nowhere yet, and may lead anywhere.
  if (error || fs::is_symlink(place, error)) return std::nullopt;
  const bool inside = !dataset.single_file.empty() || place.native().starts_with((root / "").native());
  return inside ? std::optional(place.native()) : std::nullopt;
}

// Most loaders take no lock. Mappings come first: closing a lock file would drop this process's own lock.
bool is_open(const std::string& path) {
  return is_mapped(path) ||
         is_locked(io::name_of(path) == verify::kDataFileName ? io::join(io::folder_of(path), "lock.mdb")
                                                              : path + "-lock");
}

bool is_other_data(const io::File& file, const manifest::Database& expected, const hash::Kernel& kernel) {
  const lmdb::Head head = lmdb::read_head(file);
  // A flipped bit in a transaction id breaks the succession of the metas, which is a fault.
  if (head.state < lmdb::Head::State::kOpaque || head.faults || file.failure()) return false;
  if (head.format == expected.format && !lmdb::compare_metas(0, expected.meta, head.meta) &&
      head.meta.commit == expected.meta.commit) {
    return false;
  }
  if (head.meta.commit != expected.meta.commit && head.meta.last_page != expected.meta.last_page) return true;
  if (head.state == lmdb::Head::State::kOpaque) return head.meta.commit != expected.meta.commit;
  if (head.meta.commit == expected.meta.commit && !head.meta.laid_out_unlike(expected.meta)) return false;
  const lmdb::Walk walk = lmdb::walk(file, head, {kernel});
  return !walk.structure && !walk.cut && (walk.leaked_pages == 0 || head.meta.commit != expected.meta.commit);
}

}  // namespace dsverify::recover
