#include "core/io/file_system.hpp"

#include <sys/vfs.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <fstream>

namespace dsverify::io {
namespace {

// The numbers of statfs(2).
constexpr auto kInMemory =
    std::to_array<uint32_t>({0x01021994 /* tmpfs */, 0x858458F6 /* ramfs */, 0x958458F6 /* hugetlbfs */});
constexpr uint32_t kFuse = 0x65735546;
constexpr auto kRemote = std::to_array<uint32_t>(
    {0x6969 /* NFS */, kFuse, 0xFF534D42 /* CIFS */, 0xFE534D42 /* SMB2 */, 0x01021997 /* 9P */});
constexpr uint32_t kZfs = 0x2FC12FC1;
// On overlayfs, for one, a mapping holds open another file than the one that is leased.
constexpr auto kUnstacked = std::to_array<uint32_t>(
    {0xEF53 /* ext4 */, 0x58465342 /* XFS */, 0x9123683E /* Btrfs */, 0xF2F52010 /* F2FS */, kZfs});
constexpr uint32_t kFat = 0x4D44;
constexpr uint32_t kExFat = 0x2011BAB0;

// OpenZFS reads directly from version 2.3 on, where this switch first appears.
bool zfs_reads_directly() {
  int enabled = 0;
  std::ifstream("/sys/module/zfs/parameters/zfs_dio_enabled") >> enabled;
  return enabled != 0;
}

FileSystem::ChangeTime change_time_on(uint32_t type) {
  using enum FileSystem::ChangeTime;
  if (type == kFat || type == kExFat) return kNone;
  return type == kFuse ? kUpToItsDriver : kKept;
}

}  // namespace

FileSystem FileSystem::of(const std::string& path) {
  struct statfs status {};
  if (::statfs(path.c_str(), &status) != 0) return {};
  const auto type = static_cast<uint32_t>(status.f_type);
  const bool in_memory = std::count(kInMemory.begin(), kInMemory.end(), type) != 0;
  return {.in_memory = in_memory,
          .ignores_direct = in_memory || (type == kZfs && !zfs_reads_directly()),
          .caches_attributes = std::count(kRemote.begin(), kRemote.end(), type) != 0,
          .leases_see_mappings = std::count(kUnstacked.begin(), kUnstacked.end(), type) != 0,
          .largest_file = type == kFat ? UINT32_MAX : UINT64_MAX,
          .change_time = change_time_on(type)};
}

}  // namespace dsverify::io
