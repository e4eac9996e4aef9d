#include "core/io/atomic_file.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <cstdio>
#include <filesystem>
#include <random>
#include <utility>

#include "core/base/text.hpp"

namespace dsverify::io {

constexpr uint64_t kWritebackStep = 16 * kMiB;

Partial::Partial(const std::string& folder)
    : path_(folder + "/" + std::string(kMark) + std::to_string(std::random_device()())) {}

bool Partial::is_temporary(Bytes name) {
  return has_name(name) && parse_number<uint32_t>(name.substr(kMark.size()));
}

Partial::~Partial() {
  if (!path_.empty()) ::unlink(path_.c_str());
}

void Partial::rename_to(const std::string& path) {
  if (std::rename(path_.c_str(), path.c_str()) != 0) throw Error(Error::Access::kWrite, path);
  path_.clear();
}

void remove_if_abandoned(const std::string& partial) {
  const Descriptor file(::open(partial.c_str(), O_RDWR | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK));
  if (file && ::flock(file.get(), LOCK_EX | LOCK_NB) == 0) ::unlink(partial.c_str());
}

void remove_abandoned_partials(const std::string& folder) {
  std::error_code error;
  for (std::filesystem::directory_iterator each(folder, error), end; each != end; each.increment(error)) {
    if (Partial::is_temporary(each->path().filename().native())) remove_if_abandoned(each->path());
  }
}

// Only root can give a file away. Others can still choose among their groups.
void set_owner(const std::string& file, uid_t owner, gid_t group) {
  for (const uid_t each : {owner, static_cast<uid_t>(-1)}) {
    if (::chown(file.c_str(), each, group) == 0) break;
  }
}

void take_over(const std::string& file, const std::string& other) {
  struct stat old {};
  if (::stat(other.c_str(), &old) != 0) return;
  set_owner(file, old.st_uid, old.st_gid);
  ::chmod(file.c_str(), old.st_mode & ALLPERMS);
}

AtomicFile::AtomicFile(std::string path)
    : path_(std::move(path)), folder_(std::filesystem::absolute(path_).parent_path()), partial_(folder_) {
  // A nameless file leaves nothing behind even after SIGKILL. NFS and FAT cannot make one.
  if (::access("/proc/self/fd", X_OK) == 0) {
    descriptor_ = Descriptor(::open(folder_.c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666));
  }
  if (!descriptor_) {
    const int fd = ::open(partial_.path().c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0666);
    if (fd < 0) throw Error(Error::Access::kWrite, path_);
    descriptor_ = Descriptor(fd);
    named_ = true;
  }
  ::flock(descriptor_.get(), LOCK_EX | LOCK_NB);
}

std::string AtomicFile::temporary_name() const {
  return named_ ? partial_.path() : "/proc/self/fd/" + std::to_string(descriptor_.get());
}

void AtomicFile::append(Bytes bytes) {
  overwrite(size_, bytes);
  size_ += bytes.size();
  if (size_ - on_its_way_ < kWritebackStep) return;
  // Only a head start for commit(), which reports any failure.
  const auto from = static_cast<off_t>(std::exchange(on_its_way_, round_down(size_, kMiB)));
  ::sync_file_range(descriptor_.get(), from, static_cast<off_t>(on_its_way_) - from, SYNC_FILE_RANGE_WRITE);
}

void AtomicFile::overwrite(uint64_t offset, Bytes bytes) {
  if (!descriptor_.write_at(offset, bytes)) throw Error(Error::Access::kWrite, path_);
}

void AtomicFile::commit_unsynced() {
  const auto link_to = [&](const std::string& name) {
    return ::linkat(AT_FDCWD, temporary_name().c_str(), AT_FDCWD, name.c_str(), AT_SYMLINK_FOLLOW) == 0;
  };
  // Only a rename can replace a file, and a new one is spared it.
  if (!named_ && link_to(path_)) return;
  if (!named_ && !link_to(partial_.path())) throw Error(Error::Access::kWrite, path_);
  partial_.rename_to(path_);
}

void AtomicFile::commit() {
  if (::fsync(descriptor_.get()) != 0) throw Error(Error::Access::kWrite, path_);
  commit_unsynced();
  // Not every file system can sync a folder, and the file is in place either way.
  const Descriptor folder(::open(folder_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (folder) ::fsync(folder.get());
}

}  // namespace dsverify::io
