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

bool is_other_data(Run& run, const Target& target) {
  const container::Format* format = database_format(target);
  const io::Opened opened = run.dataset.open(target.path(), run.runtime.io);
  return format == nullptr || !opened.file ||
         format->is_other_data(*opened.file, target.expected->container->header, run.runtime.kernel);
}

}  // namespace

void require_room(Run& run, const std::vector<Target>& targets, const Rearrangement& rearrangement,
                  uint64_t bytes_of_manifests) {
  const std::string folder = nearest_existing(run.dataset.root);
  const uint64_t largest = largest_file_in(folder);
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
    bytes += std::min(target.length() - held, UINT64_MAX - bytes);
    files += target.file == nullptr ? 1 : 0;
  }
  bytes -= std::min(bytes, rearrangement.bytes_freed());
  files -= std::min(files, rearrangement.removed());

  // Some file systems know no total, and report none free.
  struct statvfs room {};
  if (::statvfs(folder.c_str(), &room) != 0) return;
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

void require_idle_databases(Run& run, const History& history, const Manifests& version,
                            const std::vector<Target>& targets) {
  std::set<std::string> open;
  const auto note_if_open = [&](const Target& target) {
    if (database_format(target)->in_use(run.dataset.on_disk(target.path()))) open.insert(target.path());
  };
  std::map<const File*, const Target*> successors;
  for (const Target& target : targets) {
    if (target.file != nullptr && target.expected->pages) successors[target.file] = &target;
  }
  for (const Target& old : Rearrangement::old_files(run.dataset, history)) {
    if (database_format(old) == nullptr) continue;
    const auto successor = successors.find(old.file);
    if (successor == successors.end() ||
        successor->second->expected->pages->digest != old.expected->pages->digest)
      note_if_open(old);
    // One that was being patched is neither version.
    const bool is_replaced = version.entry_of(old.path()) != nullptr && !history.was_interrupted();
    if (is_replaced && is_other_data(run, old) &&
        (successor == successors.end() || is_other_data(run, *successor->second)))
      run.findings.add({Cause::kLocalCommits, old.path()});
  }
  for (const std::string& path : open)
    run.findings.add(finding_with(Cause::kRepairRefused, path, {Reason::kInUse}));
}

}  // namespace dsverify::recover
