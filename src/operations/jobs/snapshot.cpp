#include "operations/jobs/snapshot.hpp"

#include <fcntl.h>

#include <filesystem>

#include "core/io/path.hpp"
#include "operations/jobs/cache_folder.hpp"

namespace dsverify::jobs {
namespace {

// Readers write to a database's lock file all the time.
bool is_lock_file(Bytes path) { return io::name_of(path) == container::kLockFileName; }

}  // namespace

Snapshot::Snapshot(const std::string& dataset, const Monitor& monitor) {
  std::error_code ignored;
  place_ = std::filesystem::is_directory(dataset, ignored) ? Dataset::of_folder(dataset)
                                                           : Dataset::of_file(dataset);
  const bool fresh_times = io::FileSystem::of(place_.root).caches_attributes;
  if (place_.single_file.empty()) {
    listing_ = io::list_tree(place_.root, {.excludes = is_lock_file, .fresh_times = fresh_times}, monitor);
  } else {
    for (const std::string& path : {dataset, place_.default_manifest()}) {
      if (fresh_times) io::refresh_times(AT_FDCWD, path.c_str());
      if (const std::optional<io::Stamp> stamp = io::Stamp::of(path))
        listing_.files.push_back({listing_.paths.add(io::name_of(path)), *stamp});
    }
  }
}

bool Snapshot::is_too_fresh(const io::Stamp& stamp) const {
  return std::chrono::abs(taken_ - std::chrono::nanoseconds(stamp.changed_ns)) < tick_of(stamp);
}

Snapshot::Difference Snapshot::since(const Snapshot& earlier) const {
  const io::Listing& before = earlier.listing_;
  const auto is_same_folder = [](io::Path a, io::Path b) { return a.text() == b.text(); };
  Difference difference{.any = listing_.oddities.size() != before.oddities.size() ||
                               !std::ranges::equal(listing_.folders, before.folders, is_same_folder)};
  auto old = before.files.begin();
  std::string path;
  std::string old_path;
  const auto lose_old = [&] {
    difference.any = true;
    if (!is_bookkeeping(old->path.name())) difference.lost.push_back(old->path.text());
  };
  for (const File& file : listing_.files) {
    file.path.write_to(path);
    for (; old != before.files.end() && old->path.write_to(old_path) < path; ++old) lose_old();
    const bool was_there = old != before.files.end() && old_path == path;
    const bool looks_same = was_there && old->stamp == file.stamp;
    if (was_there) ++old;
    if (looks_same && !earlier.is_too_fresh(file.stamp)) continue;
    difference.any = true;
    if (is_bookkeeping(file.path.name())) continue;
    difference.written.push_back(path);
    if (was_there && !looks_same) difference.surely_written = path;
  }
  for (; old != before.files.end(); ++old) lose_old();
  return difference;
}

}  // namespace dsverify::jobs
