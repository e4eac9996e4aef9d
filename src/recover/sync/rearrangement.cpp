#include "recover/sync/rearrangement.hpp"

#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "container/lmdb/names.hpp"
#include "io/atomic_file.hpp"
#include "io/path.hpp"
#include "recover/destination.hpp"

namespace dsverify::recover {
namespace {

std::vector<const Target*> still_matching(Run& run, const std::vector<const Target*>& candidates) {
  std::vector<const Target*> matching;
  std::vector<const Target*> small;
  for (const Target* old : candidates) {
    if (!old->expected->pages) small.push_back(old);
    if (old->expected->pages && matches_by_extents(run, *old)) matching.push_back(old);
  }
  const std::vector<const Target*> differing =
      differing_files(run, small, [&](size_t i) { return small[i]->file; });
  std::set_difference(small.begin(), small.end(), differing.begin(), differing.end(),
                      std::back_inserter(matching));
  return matching;
}

}  // namespace

std::vector<Target> Rearrangement::old_files(const Dataset& dataset, const History& history) {
  std::vector<Target> files;
  for (const Manifest& manifest : history.manifests()) {
    for (const manifest::Entry& entry : manifest.entries()) {
      if (const File* file = dataset.listing.find(manifest.to_dataset(entry.path)))
        files.push_back({{file, &entry, &manifest}});
    }
  }
  return files;
}

Rearrangement::Rearrangement(Run& run, const History& history, const Manifests& version,
                             const std::vector<Target>& targets)
    : run_(run), history_(history), version_(version) {
  const File* const first = run.dataset.listing.files.data();
  std::vector<const Target*> successors(run.dataset.listing.files.size());
  std::set<const Target*> lacking;
  for (const Target& target : targets) {
    if (target.file == nullptr) lacking.insert(&target);
    if (target.file != nullptr) successors[static_cast<size_t>(target.file - first)] = &target;
  }
  const auto successor_of = [&](const Target& old) {
    return successors[static_cast<size_t>(old.file - first)];
  };
  std::vector<Target> outdated = old_files(run.dataset, history);
  std::erase_if(outdated, [&](const Target& old) {
    return (successor_of(old) != nullptr && successor_of(old)->expected->digest == old.expected->digest) ||
           lies_behind_link(run.dataset, old.path());
  });
  for (const Target& old : outdated) lacking.insert(successor_of(old));
  lacking.erase(nullptr);

  std::multimap<hash::Sha256, const Target*> wanted = still_wanted(lacking);
  std::vector<const Target*> candidates;
  for (const Target& old : outdated) {
    if (successor_of(old) == nullptr || wanted.contains(old.expected->digest)) candidates.push_back(&old);
  }
  std::set<const File*> seen;
  for (const Target* old : still_matching(run, candidates)) {
    if (seen.insert(old->file).second) add_outgoing(*old, successor_of(*old) == nullptr, wanted);
  }
  for (const Target& old : outdated) {
    if (is_in_the_way(old, successor_of(old) == nullptr) && seen.insert(old.file).second)
      outgoing_.push_back({old.path(), old.expected, Fate::kRemoved});
  }
}

// Those that an earlier run has not put aside already.
std::multimap<hash::Sha256, const Target*> Rearrangement::still_wanted(
    const std::set<const Target*>& lacking) {
  std::multimap<hash::Sha256, const Target*> wanted;
  for (const Target* target : lacking) {
    if (target->expected->pages) to_be_patched_.push_back(target);
    if (history_.manifests().empty() || lies_behind_link(run_.dataset, target->path())) continue;
    const hash::Sha256& digest = target->expected->digest;
    if (history_.was_interrupted() && io::Stamp::of(place_aside(digest)) && aside_.insert(digest).second) {
      arrivals_.emplace(target->path(), digest);
    } else {
      wanted.emplace(digest, target);
    }
  }
  return wanted;
}

// Our own half-written file; or a link, through which nothing is written.
bool Rearrangement::is_in_the_way(const Target& old, bool is_dropped) const {
  std::error_code ignored;
  if (is_dropped) return history_.was_begun(old.path()) && !is_other_data(run_, old);
  return run_.dataset.single_file.empty() &&
         std::filesystem::is_symlink(run_.dataset.on_disk(old.path()), ignored);
}

std::vector<std::string> Rearrangement::large_files_to_write() const {
  std::vector<std::string> paths;
  paths.reserve(to_be_patched_.size());
  for (const Target* target : to_be_patched_) paths.push_back(target->path());
  return paths;
}

void Rearrangement::add_outgoing(const Target& old, bool is_dropped,
                                 std::multimap<hash::Sha256, const Target*>& wanted) {
  const hash::Sha256& digest = old.expected->digest;
  std::error_code ignored;
  // A link would lead elsewhere from another folder.
  const bool can_move = !std::filesystem::is_symlink(run_.dataset.on_disk(old.path()), ignored);
  const auto taker = can_move ? wanted.find(digest) : wanted.end();
  if (taker != wanted.end() && aside_.insert(digest).second) {
    arrivals_.emplace(wanted.extract(taker).mapped()->path(), digest);
    outgoing_.push_back({old.path(), old.expected, Fate::kMoved});
  } else if (is_dropped) {
    const bool lends = can_move && lends_extents(old) && aside_.insert(digest).second;
    outgoing_.push_back({old.path(), old.expected, lends ? Fate::kLendsExtents : Fate::kRemoved});
  }
}

bool Rearrangement::lends_extents(const Target& old) {
  if (!old.expected->pages) return false;
  const auto extents_of = [](const Target& target) {
    return target.manifest->reader->extents(*target.expected->pages);
  };
  if (!wanted_extents_) {
    wanted_extents_.emplace();
    for (const Target* target : to_be_patched_) {
      for (const hash::ExtentDigest& extent : extents_of(*target)) wanted_extents_->insert(extent.sha256);
    }
  }
  const std::vector<hash::ExtentDigest> own = extents_of(old);
  return std::any_of(own.begin(), own.end(), [&](const hash::ExtentDigest& extent) {
    return wanted_extents_->contains(extent.sha256);
  });
}

std::string Rearrangement::place_aside(const hash::Sha256& digest) const {
  return run_.dataset.on_disk(std::string(io::Partial::kMark) + "aside-" + to_hex(view(digest)));
}

uint64_t Rearrangement::removed() const {
  return static_cast<uint64_t>(std::count_if(outgoing_.begin(), outgoing_.end(),
                                             [](const Outgoing& each) { return each.fate != Fate::kMoved; }));
}

uint64_t Rearrangement::bytes_freed(uint64_t block_size) const {
  uint64_t bytes = 0;
  for (const auto& [path, entry, fate] : outgoing_) {
    if (fate == Fate::kRemoved)
      bytes += round_up(entry->pages ? entry->pages->covered : entry->size, block_size);
  }
  return bytes;
}

void Rearrangement::take_away(const Outgoing& outgoing) const {
  const std::string path = run_.dataset.on_disk(outgoing.path);
  if (outgoing.entry->database() != nullptr) ::unlink(lmdb::lock_file_of(path).c_str());
  if (outgoing.fate != Fate::kRemoved) {
    if (std::rename(path.c_str(), place_aside(outgoing.entry->digest).c_str()) == 0) return;
    // From a drive that is mounted inside the dataset, it is fetched again instead.
    if (errno != EXDEV) throw io::Error(io::Error::Access::kWrite, path);
  }
  if (::unlink(path.c_str()) != 0 && errno != ENOENT) throw io::Error(io::Error::Access::kWrite, path);
}

// Only those that are empty, since each would count as a class.
void Rearrangement::remove_old_folders() const {
  std::set<std::string, std::greater<>> folders;
  for (const Manifest& manifest : history_.manifests()) {
    if (!manifest.scope.one_file && !manifest.scope.path.empty()) folders.insert(manifest.scope.path);
    for (const io::Path folder : manifest.folders()) folders.insert(manifest.to_dataset(folder));
  }
  for (const Manifest& manifest : version_) {
    for (const io::Path folder : manifest.folders()) folders.erase(manifest.to_dataset(folder));
  }
  for (const std::string& folder : folders) {
    if (io::stays_inside(folder) && !lies_behind_link(run_.dataset, folder))
      ::rmdir(run_.dataset.on_disk(folder).c_str());
  }
}

void Rearrangement::carry_out() const {
  for (const Outgoing& outgoing : outgoing_) take_away(outgoing);
  remove_old_folders();
  for (const auto& [path, digest] : arrivals_) {
    const std::string place = run_.dataset.on_disk(path);
    std::error_code ignored;
    std::filesystem::create_directories(io::folder_of(place), ignored);
    // If it cannot be moved there, the Mender fetches it or says why not.
    std::rename(place_aside(digest).c_str(), place.c_str());
  }
}

std::vector<Target> Rearrangement::list_those_aside(io::Listing& listing) const {
  std::vector<Target> aside;
  for (const Manifest& manifest : history_.manifests()) {
    for (const manifest::Entry& entry : manifest.entries()) {
      const std::string place = entry.pages ? place_aside(entry.digest) : "";
      const std::optional<io::Stamp> stamp = entry.pages ? io::Stamp::of(place) : std::nullopt;
      if (!stamp) continue;
      listing.files.push_back({listing.paths.add(io::Path(), io::name_of(place)), *stamp});
      aside.push_back({{nullptr, &entry, &manifest}});
    }
  }
  for (size_t i = 0; i < aside.size(); ++i) aside[i].file = &listing.files[i];
  return aside;
}

}  // namespace dsverify::recover
