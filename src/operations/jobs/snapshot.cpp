#include "operations/jobs/snapshot.hpp"

#include <fcntl.h>

#include "core/io/path.hpp"
#include "operations/jobs/cache_folder.hpp"

namespace dsverify::jobs {
namespace {

// Readers write to a database's lock file all the time.
bool is_lock_file(Bytes path) { return io::name_of(path) == container::kLockFileName; }

}  // namespace

Snapshot::Snapshot(const Dataset& dataset, const Monitor& monitor) {
  const bool fresh_times = io::FileSystem::of(dataset.root).caches_attributes;
  if (dataset.single_file.empty()) {
    listing_ = io::list_tree(dataset.root, {.excludes = is_lock_file, .fresh_times = fresh_times}, monitor);
  } else {
    for (const std::string& path : {dataset.on_disk(dataset.single_file), dataset.default_manifest()}) {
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

Snapshot::Difference Snapshot::lacking(const std::vector<std::string>& paths) const {
  Difference difference;
  auto file = listing_.files.begin();
  std::string text;
  for (const std::string& path : paths) {
    while (file != listing_.files.end() && file->path.write_to(text) < path) ++file;
    if (file == listing_.files.end() || text != path) difference.lost.push_back(path);
  }
  difference.any = !difference.lost.empty();
  return difference;
}

}  // namespace dsverify::jobs
