#include "operations/jobs/mappings.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <csignal>
#include <map>

#include "core/io/file.hpp"
#include "core/io/file_system.hpp"

namespace dsverify::jobs {
namespace {

// Linux writes a page out within about 30 seconds, unless it is set to wait longer.
constexpr std::chrono::hours kLongestDirty(1);
// More are left to syncfs, which also waits for every other writer on the drive.
constexpr size_t kMostSyncedSingly = 64;

// A lease is refused while the file is open for writing, as a mapping keeps it, and on another user's file.
// A writer that comes meanwhile waits for it to be dropped, and has us signalled: SIGURG does no harm.
bool has_no_writer(int file) {
  return ::fcntl(file, F_SETSIG, SIGURG) == 0 && ::fcntl(file, F_SETLEASE, F_RDLCK) == 0 &&
         ::fcntl(file, F_SETLEASE, F_UNLCK) == 0;
}

class Flusher {
 public:
  void flush(const io::LocalFile& file) {
    if (std::chrono::nanoseconds(file.stamp().changed_ns) < since_.time_since_epoch()) return;
    Drive& drive = drive_of(file);
    if (drive.leases_see_mappings && has_no_writer(file.descriptor())) return;
    if (++drive.files_in_doubt <= kMostSyncedSingly) {
      ::fdatasync(file.descriptor());
    } else {
      std::call_once(drive.synced, ::syncfs, file.descriptor());
    }
  }

 private:
  struct Drive {
    bool leases_see_mappings = false;
    std::atomic<size_t> files_in_doubt = 0;
    std::once_flag synced;
  };

  Drive& drive_of(const io::LocalFile& file) {
    const std::lock_guard lock(mutex_);
    const auto [drive, is_new] = drives_.try_emplace(file.stamp().device);
    if (is_new) drive->second.leases_see_mappings = io::FileSystem::of(file.name()).leases_see_mappings;
    return drive->second;
  }

  std::chrono::system_clock::time_point since_ = std::chrono::system_clock::now() - kLongestDirty;
  std::mutex mutex_;
  std::map<uint64_t, Drive> drives_;
};

}  // namespace

void make_mapped_writes_show(io::Context& context) {
  context.on_open = std::bind_front(&Flusher::flush, std::make_shared<Flusher>());
}

}  // namespace dsverify::jobs
