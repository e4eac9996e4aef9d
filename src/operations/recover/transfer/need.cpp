#include "operations/recover/transfer/need.hpp"

#include <filesystem>
#include <map>
#include <set>

#include "core/base/parallel.hpp"
#include "core/io/path.hpp"
#include "core/io/whole_files.hpp"
#include "integrity/verify/sweep.hpp"
#include "operations/recover/journal/destination.hpp"
#include "operations/recover/journal/side_files.hpp"

namespace dsverify::recover {
namespace {

namespace fs = std::filesystem;

class Surveyor {
 public:
  Surveyor(Run& run, const Manifests& manifests, bool changes_version)
      : run_(run), manifests_(manifests), changes_version_(changes_version) {}

  // Null if nothing is to be written. Thread-safe.
  std::optional<Need> look_at_large(const Target& target) {
    const uint64_t covered = target.length();
    std::vector wrong(hash::extent_count(covered), true);
    const container::Format* database = database_format(target);
    const Mark before = Mark::of(real_path_of(run_.dataset, target.path()));
    if (target.file != nullptr) {
      const io::LocalFile file(run_.dataset.on_disk(target.path()), run_.runtime.io);
      if (!changes_version_ && database != nullptr &&
          database->is_other_data(file, *target.expected->container->header, run_.runtime.kernel))
        return refuse({Cause::kOtherData, target.path()});
      const verify::ListedExtents listed(*target.manifest, *target.expected->pages, wrong, Hash::kSha256);
      wrong = listed.sweep(run_.runtime, file, verify::Until::kEnd).differing();
      if (file.changed()) return refuse({Cause::kChanged, target.path()});
      const bool is_too_long = database == nullptr && file.size() > covered;
      if (!is_too_long && std::count(wrong.begin(), wrong.end(), true) == 0) return std::nullopt;
    }
    std::optional<Need> need = look_at_place(target);
    if (!need) return std::nullopt;
    for (uint64_t extent = 0; extent < wrong.size(); ++extent) {
      if (wrong[extent] || need->replaces_link) need->extents.push_back(extent);
    }
    need->before = before;
    need->staged = need->extents.size();
    need->cuts = changes_version_ || database == nullptr;
    need->is_whole = need->extents.size() == wrong.size();
    return need;
  }

  // For a file that has to be written. Null if it may not be. Thread-safe.
  std::optional<Need> look_at_place(const Target& target) {
    const std::string path = target.path();
    const std::string place = real_path_of(run_.dataset, path);
    std::error_code ignored;
    const Folder folder = look_at_folder_of(path);
    const fs::file_status status = folder.exists ? fs::symlink_status(place, ignored) : fs::file_status();
    if (folder.is_link || (fs::is_symlink(status) && !changes_version_)) {
      return is_mended_with_its_target(path)
                 ? std::nullopt
                 : refuse(finding_with(Cause::kRepairRefused, path, {Reason::kBehindLink}));
    }
    // A folder may be the old version's, and about to go.
    const bool may_go = changes_version_ && (fs::is_directory(status) || fs::is_symlink(status));
    if (fs::exists(status) && !fs::is_regular_file(status) && !may_go)
      return refuse(finding_with(Cause::kRepairRefused, path, {Reason::kNotAFile}));
    return Need{.target = &target,
                .before = fs::exists(status) ? Mark::of(place) : Mark(),
                .replaces_link = fs::is_symlink(status)};
  }

 private:
  struct Folder {
    bool exists = false;
    bool is_link = false;  // or one above it is
  };

  std::optional<Need> refuse(Finding finding) {
    run_.findings.add(std::move(finding));
    return std::nullopt;
  }

  // Whether a link leads to a listed file that should have the same bytes.
  bool is_mended_with_its_target(const std::string& path) const {
    const manifest::Entry* link = manifests_.entry_of(path);
    const manifest::Entry* target = manifests_.entry_of(place_of(run_.dataset, path).in_dataset);
    return link != nullptr && target != nullptr && link->digest == target->digest;
  }

  // Once for each folder: to follow every path would take longer than the copying.
  Folder look_at_folder_of(const std::string& path) {
    const std::string folder(io::folder_of(path));
    std::unique_lock lock(mutex_);
    if (const auto known = folders_.find(folder); known != folders_.end()) return known->second;
    lock.unlock();
    const Folder found{io::Stamp::of(run_.dataset.on_disk(folder)).has_value(),
                       lies_behind_link(run_.dataset, path)};
    lock.lock();
    return folders_[folder] = found;
  }

  Run& run_;
  const Manifests& manifests_;
  bool changes_version_;
  std::mutex mutex_;
  std::map<std::string, Folder> folders_;
};

}  // namespace

uint64_t Need::size_of(std::span<const uint64_t> some) const {
  uint64_t size = 0;
  for (const uint64_t extent : some)
    size += std::min(hash::kExtentSize, target->length() - extent * hash::kExtentSize);
  return size;
}

bool Need::has_failed() const {
  return state == State::kFailed ||
         (state == State::kLacking && (replaces_link || lacking.size() >= extents.size()));
}

std::string Need::staged_path(const Dataset& dataset) const {
  const manifest::Entry& entry = *target->expected;
  std::string contents = target->path().append(view(entry.pages ? entry.pages->digest : entry.digest));
  // A moved file is a hard link, through which nothing may ever be written.
  if (state == State::kMoved) return scratch_name(dataset, contents);
  for (const uint64_t extent : is_whole ? std::span<const uint64_t>() : staged_extents())
    append(contents, extent);
  return staged_name(dataset, contents);
}

Step Need::step(const Dataset& dataset) const {
  Step step{.path = target->path(), .staged = staged_path(dataset), .before = before};
  if (is_whole && lacking.empty()) return step;
  step.kind = Step::Kind::kPatch;
  step.patch = {.length = target->length(), .cuts = cuts && lacking.empty()};
  for (const hash::ExtentDigest& digest : target->manifest->reader->extents(*target->expected->pages))
    step.patch.digests.push_back(digest.xxh128);
  for (const uint64_t extent : lacking) step.patch.digests[extent] = {};
  for (uint64_t slot = 0; slot < staged; ++slot) {
    if (!std::binary_search(lacking.begin(), lacking.end(), extents[slot]))
      step.patch.extents.push_back({extents[slot], slot});
  }
  return step;
}

std::vector<Need> find_needs(Run& run, const Manifests& manifests, const std::vector<Target>& targets,
                             bool changes_version) {
  std::vector<const Target*> small;
  std::vector<const Target*> large;
  for (const Target& target : targets) {
    if (target.file != nullptr) run.runtime.plan(target.length());
    (target.expected->pages ? large : small).push_back(&target);
  }
  small = differing_files(run, small, [&](size_t i) { return small[i]->file; });

  Surveyor surveyor(run, manifests, changes_version);
  std::vector<Need> needs(large.size() + small.size());
  for_each_large_file(large.size(), [&](size_t i) {
    consult(run, large[i]->manifest->path,
            [&] { needs[i] = surveyor.look_at_large(*large[i]).value_or(Need()); });
  });
  parallel::for_each_index(
      small.size(),
      [&](size_t i) { needs[large.size() + i] = surveyor.look_at_place(*small[i]).value_or(Need()); },
      parallel::kWaitsOnCalls);
  std::erase_if(needs, [](const Need& need) { return need.target == nullptr; });
  return needs;
}

std::vector<std::string> find_absent_folders(Run& run, const Manifests& manifests,
                                             const std::vector<Need>& needs) {
  const Dataset& dataset = run.dataset;
  std::set<std::string> wanted;
  const auto want = [&](Bytes folder) {
    while (!folder.empty() && wanted.emplace(folder).second) folder = io::folder_of(folder);
  };
  for (const Need& need : needs) want(io::folder_of(need.target->path()));
  for (const Manifest& manifest : manifests) {
    for (const std::string& folder : verify::empty_folders(manifest)) {
      if (manifests.governor(folder) == &manifest && !untouchable_folder_of(dataset, folder)) want(folder);
    }
  }
  std::vector<std::string> absent;
  for (const std::string& folder : wanted) {
    std::error_code ignored;
    if (fs::is_directory(dataset.on_disk(folder), ignored)) continue;
    if (place_of(dataset, folder).in_dataset == folder) {
      absent.push_back(folder);
    } else {
      run.findings.add(finding_with(Cause::kRepairRefused, folder, {Reason::kBehindLink}));
    }
  }
  return absent;
}

bool require_patchable(Run& run, const Need& need) {
  if (!need.is_large() || !need.before.exists || need.replaces_link) return true;
  const std::string path = need.target->path();
  const std::string place = real_path_of(run.dataset, path);
  const std::optional<Reason> objection = objection_to_patching(database_format(*need.target), place);
  if (!objection || (objection == Reason::kHardLinks && need.state == Need::State::kMoved)) return true;
  run.findings.add(finding_with(Cause::kRepairRefused, path, {*objection}));
  return false;
}

void write_additions_directly(std::vector<Need>& needs) {
  for (Need& need : needs) {
    if (need.state == Need::State::kMoved || (need.before.exists && need.is_whole)) continue;
    const uint64_t first_absent = hash::extent_count(need.before.size);
    need.staged = static_cast<uint64_t>(
        std::lower_bound(need.extents.begin(), need.extents.end(), first_absent) - need.extents.begin());
    need.has_step = need.before.exists;
  }
}

void write_all_directly(std::vector<Need>& needs) {
  for (Need& need : needs) {
    if (need.state == Need::State::kMoved || need.replaces_link) continue;
    need.staged = 0;
    need.has_step = false;
  }
}

void stage_moves(const Dataset& dataset, const std::vector<Need>& needs, const Moves& moves) {
  for (const Need& need : needs) {
    if (need.state != Need::State::kMoved) continue;
    const std::string from = dataset.on_disk(moves.at(need.target->path()));
    const std::string staged = dataset.on_disk(need.staged_path(dataset));
    if (::link(from.c_str(), staged.c_str()) != 0) io::copy_file(from, staged);
  }
}

std::vector<Step> steps_of(const Dataset& dataset, const std::vector<Need>& needs) {
  std::vector<Step> steps;
  for (const Need& need : needs) {
    if (need.has_step && !need.has_failed()) steps.push_back(need.step(dataset));
  }
  return steps;
}

std::vector<std::string> additions_of(const std::vector<Need>& needs) {
  std::vector<std::string> paths;
  for (const Need& need : needs) {
    if (!need.has_step && !need.before.exists) paths.push_back(need.target->path());
  }
  return paths;
}

}  // namespace dsverify::recover
