#include "formats/container/lmdb/repair.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include <filesystem>
#include <fstream>

#include "core/io/descriptor.hpp"
#include "core/io/path.hpp"
#include "formats/container/lmdb/names.hpp"
#include "formats/container/lmdb/walk.hpp"

namespace dsverify::lmdb {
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

// A process in a container, or behind a bind mount, has another path to the same file.
bool is_mapped(const std::string& path) {
  struct stat status {};
  if (::stat(path.c_str(), &status) != 0) return false;
  const std::string identity =
      fmt::format(" {:02x}:{:02x} {} ", major(status.st_dev), minor(status.st_dev), status.st_ino);
  // On btrfs and overlayfs, `stat` gives another device than the map does.
  const std::string inode = fmt::format(" {} ", status.st_ino);
  const std::string name = "/" + std::string(io::name_of(path));
  std::error_code error;
  for (fs::directory_iterator process("/proc", error), end; process != end; process.increment(error)) {
    std::ifstream maps(process->path() / "maps");
    for (std::string line; std::getline(maps, line);) {
      if (line.find(identity) != Bytes::npos || line.ends_with(" " + path)) return true;
      if (line.ends_with(name) && line.find(inode) != Bytes::npos) return true;
    }
  }
  return false;
}

}  // namespace

// Most loaders take no lock. Mappings come first: closing a lock file would drop this process's own lock.
bool is_open(const std::string& path) { return is_mapped(path) || is_locked(lock_file_of(path)); }

bool is_other_data(const io::Source& file, const Header& listed, const hash::Kernel& kernel) {
  const Head head = read_head(file);
  const bool opaque = head.state == Head::State::kOpaque;
  if ((!opaque && head.state != Head::State::kWalkable) || file.failure()) return false;
  const Meta& was = listed.meta;
  const auto is_listed = [&](const Meta& meta) {
    return meta.commit == was.commit && !compare_metas(0, was, meta);
  };
  if (head.format == listed.format && is_listed(head.meta)) return false;

  // A commit adds one and gives up no page. If this meta does not follow the listed one so, it has a flipped
  // bit.
  const bool follows_listed = head.meta.commit == was.commit + 1 && head.meta.last_page >= was.last_page;
  if (head.other_meta && is_listed(*head.other_meta) && !follows_listed) return false;
  if (!head.meta.laid_out_unlike(was)) return false;

  const bool sound_at_other_commit = !head.faults && head.meta.commit != was.commit;
  if (sound_at_other_commit) return true;
  const bool damaged_and_no_newer = head.faults && head.meta.commit <= was.commit;
  if (damaged_and_no_newer || opaque) return false;
  const Walk walked = walk(file, head, {kernel});
  return !walked.structure && !walked.cut && walked.leaked_pages == 0;
}

}  // namespace dsverify::lmdb
