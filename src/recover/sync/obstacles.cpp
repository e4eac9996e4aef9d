#include "recover/sync/obstacles.hpp"

#include <sys/resource.h>
#include <sys/stat.h>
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

// A large file that is short may be one that was being filled, and has holes.
uint64_t bytes_held(const Dataset& dataset, const Target& target) {
  if (target.file == nullptr) return 0;
  constexpr uint64_t kUnitOfBlocks = 512;
  const uint64_t size = target.file->stamp.size;
  struct stat status {};
  if (!target.expected->pages || size >= target.length() ||
      ::stat(dataset.on_disk(target.path()).c_str(), &status) != 0)
    return size;
  return std::min(size, static_cast<uint64_t>(status.st_blocks) * kUnitOfBlocks);
}

uint64_t largest_file_in(const std::string& folder) {
  rlimit limit{RLIM_INFINITY, RLIM_INFINITY};
  ::getrlimit(RLIMIT_FSIZE, &limit);
  return std::min<uint64_t>(limit.rlim_cur, io::FileSystem::of(folder).largest_file);
}

// `old` are the entries that the old manifests have for the file.
bool has_local_commits(Run& run, const History& history, const Target& target,
                       const std::vector<const Target*>& old) {
  const auto is_other = [&](const Target* version) {
    return database_format(*version) == nullptr || is_other_data(run, *version);
  };
  if (!std::all_of(old.begin(), old.end(), is_other)) return false;
  // A database that was being patched has the meta pages of one version or the other.
  if (old.empty() || history.was_interrupted())
    return !history.manifests().empty() && is_other_data(run, target);
  const auto is_database = [](const Target* version) { return database_format(*version) != nullptr; };
  return std::any_of(old.begin(), old.end(), is_database) && !matches_by_extents(run, target);
}

}  // namespace

void require_room(Run& run, const std::vector<Target>& targets, const Rearrangement& rearrangement,
                  uint64_t bytes_of_manifests) {
  const std::string folder = nearest_existing(run.dataset.root);
  const uint64_t largest = largest_file_in(folder);
  struct statvfs room {};
  if (::statvfs(folder.c_str(), &room) != 0) return;
  uint64_t bytes = bytes_of_manifests;
  uint64_t files = 0;
  for (const Target& target : targets) {
    const uint64_t held = bytes_held(run.dataset, target);
    if ((target.file != nullptr && held >= target.length()) || rearrangement.supplies(target.path()))
      continue;
    if (target.length() > largest)
      run.findings.add({.cause = Cause::kFileTooLarge,
                        .path = target.path(),
                        .expected = target.length(),
                        .actual = largest});
    // The sizes that a manifest states need not fit in any sum.
    bytes += std::min(
        round_up(std::min(target.length(), UINT64_MAX / 2), room.f_frsize) - round_up(held, room.f_frsize),
        UINT64_MAX - bytes);
    files += target.file == nullptr ? 1 : 0;
  }
  bytes -= std::min(bytes, rearrangement.bytes_freed(room.f_frsize));
  files -= std::min(files, rearrangement.removed());

  // Some file systems know no total, and report none free.
  if (room.f_blocks != 0 && divide_up(bytes, room.f_frsize) > room.f_bavail) {
    run.findings.add({.cause = Cause::kNoRoom,
                      .detail = folder,
                      .expected = bytes,
                      .actual = room.f_bavail * room.f_frsize});
  } else if (room.f_files != 0 && files > room.f_favail) {
    run.findings.add({.cause = Cause::kNoRoom,
                      .detail = folder,
                      .count = files,
                      .expected = files,
                      .actual = room.f_favail});
  }
}

void require_replaceable_files(Run& run, const History& history, const std::vector<Target>& targets,
                               const Rearrangement& rearrangement) {
  const std::vector<Target> old_files = Rearrangement::old_files(run.dataset, history);
  std::map<const File*, std::vector<const Target*>> old_by_file;
  for (const Target& old : old_files) {
    if (old.expected->pages) old_by_file[old.file].push_back(&old);
  }
  for (const Target& target : targets) {
    if (target.file == nullptr || !target.expected->pages) continue;
    const std::string path = target.path();
    const std::optional<Reason> objection = objection_to_patching(target, run.dataset.on_disk(path));
    const bool stands = objection && (objection == Reason::kInUse || !rearrangement.supplies(path));
    if (stands && !matches_by_extents(run, target))
      run.findings.add(finding_with(Cause::kRepairRefused, path, {*objection}));
    if (!stands && has_local_commits(run, history, target, old_by_file[target.file]))
      run.findings.add({Cause::kLocalCommits, path});
    old_by_file.erase(target.file);
  }
  for (const auto& [file, old] : old_by_file) {
    if (objection_to_patching(*old[0], run.dataset.on_disk(old[0]->path())) == Reason::kInUse)
      run.findings.add(finding_with(Cause::kRepairRefused, old[0]->path(), {Reason::kInUse}));
  }
}

}  // namespace dsverify::recover
