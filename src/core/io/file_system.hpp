// What a file system's kind says about its times and its cache.
#pragma once

#include <cstdint>
#include <string>

namespace dsverify::io {

struct FileSystem {
  // That of the path; an ordinary one if it cannot be told.
  static FileSystem of(const std::string& path);

  // It has no drive, and writes through a mapping leave a file's times as they were.
  bool in_memory = false;
  // It accepts O_DIRECT, and reads its cache all the same.
  bool ignores_direct = false;
  // It may answer `stat` with what another machine has since changed.
  bool caches_attributes = false;
  // A lease on a file is refused while any mapping can write to it.
  bool leases_see_mappings = false;
  uint64_t largest_file = UINT64_MAX;
  // Whether a file has a ctime of its own, which every write moves and no program can set back.
  enum class ChangeTime { kKept, kNone, kUpToItsDriver } change_time = ChangeTime::kKept;
};

}  // namespace dsverify::io
