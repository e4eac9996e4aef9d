// Makes reads, writes and renames fail, for as long as an object exists. Tests may run as root, to whom chmod
// denies nothing.
#pragma once

#include <functional>

#include "support/files.hpp"

namespace dsverify::test {

struct IoFaults {
  fs::path file{};  // whose reads are affected
  // A read that touches this range fails whole, as on a bad sector.
  uint64_t bad_begin = 0;
  uint64_t bad_end = 0;
  int error = EIO;
  size_t longest_read = SIZE_MAX;
  bool reads_zeros = false;
  // Called once, before the first read of more than a page.
  std::function<void()> meanwhile{};
  // Writes to any file fail with ENOSPC beyond this offset.
  uint64_t disk_size = UINT64_MAX;
  // What every file system reports as free. A block has 4,096 bytes.
  uint64_t free_blocks = UINT64_MAX;
  uint64_t free_inodes = UINT64_MAX;
  // What statfs(2) gives as the type of every file system, unless it is zero.
  uint32_t file_system_type = 0;
  // Every number that a file system reports is zero, as some that work through FUSE have it.
  bool knows_no_sizes = false;
  // Writes report success, and store nothing beyond this offset.
  uint64_t silent_size_limit = UINT64_MAX;
  // Writes report success, and store zeros.
  bool drops_writes = false;
  // After this many, about half of the next is written, in whole pages as a kernel would, and the process is
  // killed.
  uint64_t writes_to_live = UINT64_MAX;
  // A step is a call that writes, syncs, links, renames or removes a file. After this many, the process is
  // killed.
  uint64_t steps_to_live = UINT64_MAX;
  // After this many, all but removals fail with ENOSPC.
  uint64_t steps_with_space = UINT64_MAX;
};

class FailingIo {
 public:
  explicit FailingIo(IoFaults faults);
  FailingIo(const FailingIo&) = delete;
  FailingIo& operator=(const FailingIo&) = delete;
  ~FailingIo();

 private:
  IoFaults faults_;
};

// Runs `work` in a child process, which must come to that many writes.
void kill_after_writes(uint64_t writes, const std::function<void()>& work);

// Each returns false if `work` had no more steps than that, and so ran to its end unharmed.
bool kill_after_steps(uint64_t steps, const std::function<void()>& work);
bool fill_disk_after_steps(uint64_t steps, const std::function<void()>& work);

}  // namespace dsverify::test
