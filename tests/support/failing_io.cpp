#include "support/failing_io.hpp"

#include <gtest/gtest.h>
#include <sys/statvfs.h>
#include <sys/vfs.h>
#include <sys/wait.h>

#include <atomic>
#include <csignal>

#include "core/io/file.hpp"

namespace dsverify::test {
namespace {

std::atomic<const IoFaults*> active = nullptr;
std::atomic<bool> interfered = false;
std::atomic<uint64_t> writes_seen = 0;
std::atomic<uint64_t> steps_seen = 0;

// Counts a step, and says whether it is to fail.
bool is_out_of_space() {
  const IoFaults* faults = active;
  if (faults == nullptr) return false;
  const uint64_t step = steps_seen++;
  if (step >= faults->steps_to_live) raise(SIGKILL);
  if (step >= faults->steps_with_space) errno = ENOSPC;
  return step >= faults->steps_with_space;
}

// Returns the wait status of the child process that did it.
int run_in_child(const IoFaults& faults, const std::function<void()>& work) {
  const pid_t child = fork();
  if (child == 0) {
    const FailingIo failing(faults);
    work();
    _exit(0);
  }
  int status = 0;
  waitpid(child, &status, 0);
  return status;
}

bool is_open_on(int fd, const fs::path& file) {
  struct stat status {};
  return fstat(fd, &status) == 0 &&
         io::Stamp::of(status).same_file(io::Stamp::of(file).value_or(io::Stamp{}));
}

}  // namespace

FailingIo::FailingIo(IoFaults faults) : faults_(std::move(faults)) {
  interfered = false;
  writes_seen = 0;
  steps_seen = 0;
  active = &faults_;
}

FailingIo::~FailingIo() { active = nullptr; }

void kill_after_writes(uint64_t writes, const std::function<void()>& work) {
  EXPECT_EQ(run_in_child({.writes_to_live = writes}, work), SIGKILL);
}

bool kill_after_steps(uint64_t steps, const std::function<void()>& work) {
  const int status = run_in_child({.steps_to_live = steps}, work);
  EXPECT_TRUE(status == SIGKILL || status == 0) << status;
  return status == SIGKILL;
}

bool fill_disk_after_steps(uint64_t steps, const std::function<void()>& work) {
  const FailingIo failing({.steps_with_space = steps});
  work();
  return steps_seen > steps;
}

// The linker's --wrap dictates these names.
extern "C" {

ssize_t __real_pread(int fd, void* buffer, size_t size, off_t offset);
ssize_t __real_pwrite(int fd, const void* buffer, size_t size, off_t offset);
int __real_fsync(int fd);
int __real_statvfs(const char* path, struct statvfs* room);
int __real_statfs(const char* path, struct statfs* status);
int __real_rename(const char* from, const char* to);
int __real_link(const char* from, const char* to);
int __real_unlink(const char* path);
int __real_linkat(int from_folder, const char* from, int to_folder, const char* to, int flags);

ssize_t __wrap_pread(int fd, void* buffer, size_t size, off_t offset) {
  const IoFaults* faults = active;
  if (faults == nullptr || !is_open_on(fd, faults->file)) return __real_pread(fd, buffer, size, offset);
  if (faults->meanwhile && size > 4096 && !interfered.exchange(true)) faults->meanwhile();
  const auto begin = static_cast<uint64_t>(offset);
  if (begin < faults->bad_end && faults->bad_begin < begin + size) {
    errno = faults->error;
    return -1;
  }
  const ssize_t got = __real_pread(fd, buffer, std::min(size, faults->longest_read), offset);
  if (faults->reads_zeros && got > 0) std::fill_n(static_cast<char*>(buffer), got, 0);
  return got;
}

int __wrap_statvfs(const char* path, struct statvfs* room) {
  const int status = __real_statvfs(path, room);
  const IoFaults* faults = active;
  if (faults != nullptr && faults->free_blocks != UINT64_MAX) {
    room->f_frsize = 4096;
    room->f_blocks = room->f_bavail = faults->free_blocks;
  }
  if (faults != nullptr && faults->free_inodes != UINT64_MAX)
    room->f_files = room->f_favail = faults->free_inodes;
  if (faults != nullptr && faults->knows_no_sizes) *room = {};
  return status;
}

int __wrap_statfs(const char* path, struct statfs* status) {
  const int result = __real_statfs(path, status);
  const IoFaults* faults = active;
  if (faults != nullptr && faults->file_system_type != 0) status->f_type = faults->file_system_type;
  return result;
}

int __wrap_fsync(int fd) { return is_out_of_space() ? -1 : __real_fsync(fd); }

int __wrap_rename(const char* from, const char* to) {
  return is_out_of_space() ? -1 : __real_rename(from, to);
}

int __wrap_link(const char* from, const char* to) { return is_out_of_space() ? -1 : __real_link(from, to); }

int __wrap_linkat(int from_folder, const char* from, int to_folder, const char* to, int flags) {
  return is_out_of_space() ? -1 : __real_linkat(from_folder, from, to_folder, to, flags);
}

int __wrap_unlink(const char* path) {
  is_out_of_space();
  return __real_unlink(path);
}

ssize_t __wrap_pwrite(int fd, const void* buffer, size_t size, off_t offset) {
  if (is_out_of_space()) return -1;
  const IoFaults* faults = active;
  if (faults != nullptr && static_cast<uint64_t>(offset) + size > faults->silent_size_limit)
    return static_cast<ssize_t>(size);
  if (faults != nullptr && faults->drops_writes)
    return __real_pwrite(fd, std::string(size, '\0').data(), size, offset);
  if (faults != nullptr && writes_seen++ == faults->writes_to_live) {
    __real_pwrite(fd, buffer, size > 4096 ? round_down(size / 2, 4096) : size / 2, offset);
    raise(SIGKILL);
  }
  if (faults == nullptr || static_cast<uint64_t>(offset) + size <= faults->disk_size) {
    return __real_pwrite(fd, buffer, size, offset);
  }
  errno = ENOSPC;
  return -1;
}
}

}  // namespace dsverify::test
