#include "operations/recover/transfer/room.hpp"

#include <sys/resource.h>
#include <sys/statvfs.h>

#include <filesystem>

namespace dsverify::recover {
namespace {

std::string nearest_existing(const std::string& path) {
  std::error_code ignored;
  std::filesystem::path place = std::filesystem::absolute(path, ignored);
  while (place.has_relative_path() && !std::filesystem::exists(place, ignored)) place = place.parent_path();
  return place;
}

uint64_t largest_file_in(const std::string& folder) {
  rlimit limit{RLIM_INFINITY, RLIM_INFINITY};
  ::getrlimit(RLIMIT_FSIZE, &limit);
  return std::min<uint64_t>(limit.rlim_cur, io::FileSystem::of(folder).largest_file);
}

// One that is being filled has holes.
uint64_t bytes_stored_in(const std::string& path) {
  constexpr uint64_t kUnitOfBlocks = 512;
  struct stat status {};
  if (::stat(path.c_str(), &status) != 0) return 0;
  return std::min(static_cast<uint64_t>(status.st_size),
                  static_cast<uint64_t>(status.st_blocks) * kUnitOfBlocks);
}

uint64_t less(uint64_t amount, uint64_t by) { return amount - std::min(amount, by); }

uint64_t bytes_for(const Dataset& dataset, const Need& need) {
  if (need.state == Need::State::kMoved) return 0;
  const uint64_t length = need.target->length();
  const bool may_be_begun = need.has_step || need.is_large();
  const uint64_t begun = may_be_begun ? bytes_stored_in(dataset.on_disk(need.staged_path(dataset))) : 0;
  if (need.is_whole && need.has_step) return less(length, begun);
  return less(less(length, need.before.size) + need.size_of(need.staged_extents()), begun);
}

}  // namespace

std::optional<Finding> lack_of_room(const Dataset& dataset, const Demand& demand) {
  const std::string folder = nearest_existing(dataset.root);
  const uint64_t largest = largest_file_in(folder);
  for (const Need& need : demand.needs) {
    if (need.target->length() > std::max(largest, need.before.size))
      return Finding{.cause = Cause::kFileTooLarge,
                     .path = need.target->path(),
                     .expected = need.target->length(),
                     .actual = largest};
  }
  // All that is kept goes into one file.
  if (demand.bytes_to_keep > largest)
    return Finding{.cause = Cause::kNoRoomToKeep, .detail = folder, .expected = demand.bytes_to_keep};
  // Some file systems know no sizes or totals, and report zeros.
  struct statvfs room {};
  if (::statvfs(folder.c_str(), &room) != 0 || room.f_frsize == 0) return std::nullopt;
  uint64_t blocks = divide_up(demand.other_bytes, room.f_frsize);
  uint64_t files = 0;
  for (const Need& need : demand.needs) {
    // The sizes that a manifest states need not fit in any sum.
    blocks +=
        std::min(divide_up(bytes_for(dataset, need), room.f_frsize), UINT64_MAX / 2 / room.f_frsize - blocks);
    files += need.state != Need::State::kMoved && (need.has_step || !need.before.exists) ? 1 : 0;
  }
  for (const Step& step : demand.removed_first) {
    blocks = less(blocks, divide_up(step.before.size, room.f_frsize));
    files = less(files, 1);
  }

  if (room.f_blocks != 0 && blocks + divide_up(demand.bytes_to_keep, room.f_frsize) > room.f_bavail) {
    if (blocks <= room.f_bavail)
      return Finding{.cause = Cause::kNoRoomToKeep, .detail = folder, .expected = demand.bytes_to_keep};
    return Finding{.cause = Cause::kNoRoom,
                   .detail = folder,
                   .expected = blocks * room.f_frsize + demand.bytes_to_keep,
                   .actual = room.f_bavail * room.f_frsize};
  }
  if (room.f_files == 0 || files <= room.f_favail) return std::nullopt;
  return Finding{
      .cause = Cause::kNoRoom, .detail = folder, .count = files, .expected = files, .actual = room.f_favail};
}

}  // namespace dsverify::recover
