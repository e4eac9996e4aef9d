#include "operations/recover/edit/links.hpp"

#include <filesystem>

namespace dsverify::recover {
namespace {

namespace fs = std::filesystem;

// The links among its folders are followed, and its own name is not.
fs::path own_place_of(const fs::path& path) {
  std::error_code ignored;
  return fs::canonical(fs::absolute(path, ignored).parent_path(), ignored) / path.filename();
}

// The file's own place, and that of each link's target in turn.
std::vector<fs::path> way_to(const fs::path& path) {
  constexpr size_t kMostLinks = 40;
  std::vector way{own_place_of(path)};
  std::error_code ignored;
  while (way.size() <= kMostLinks && fs::is_symlink(way.back(), ignored))
    way.push_back(own_place_of(way.back().parent_path() / fs::read_symlink(way.back(), ignored)));
  return way;
}

}  // namespace

bool report_links_to_changed_files(Run& run, const std::vector<PlannedStep>& plan) {
  const Dataset& dataset = run.dataset;
  std::set<const File*> changing;
  std::set<uint64_t> inodes;
  std::map<fs::path, Bytes> by_place;
  for (const PlannedStep& planned : plan) {
    const File* file = dataset.listing.find(planned.step.path);
    if (file == nullptr) continue;
    changing.insert(file);
    inodes.insert(file->stamp.inode);
    by_place.emplace(own_place_of(dataset.on_disk(planned.step.path)), planned.step.path);
  }
  bool any = false;
  for (const File& file : dataset.listing.files) {
    if (!inodes.contains(file.stamp.inode) || changing.contains(&file)) continue;
    for (const fs::path& place : way_to(dataset.on_disk(file.path.text()))) {
      const auto changed = by_place.find(place);
      if (changed == by_place.end()) continue;
      run.findings.add(
          finding_with(Cause::kCleanBlocked, changed->second, {Reason::kLinkedFromOther, file.path.text()}));
      any = true;
    }
  }
  return any;
}

}  // namespace dsverify::recover
