#include "operations/recover/transfer/sync_plan.hpp"

#include <filesystem>

#include "core/io/path.hpp"
#include "formats/container/lmdb/names.hpp"
#include "formats/media/sample/members.hpp"
#include "operations/recover/journal/change.hpp"
#include "operations/recover/journal/destination.hpp"
#include "operations/recover/journal/manifests.hpp"
#include "operations/recover/journal/side_files.hpp"
#include "operations/recover/transfer/origin.hpp"

namespace dsverify::recover {
namespace {

using Kind = Step::Kind;

Step removal_of(const Dataset& dataset, const std::string& path) {
  return {.kind = Kind::kRemove, .path = path, .before = Mark::of(real_path_of(dataset, path))};
}

Step replacement_of(const Dataset& dataset, const std::string& path) {
  return {.path = path, .staged = scratch_name(dataset, path), .before = Mark::of(dataset.on_disk(path))};
}

bool is_link(const Dataset& dataset, const std::string& path) {
  std::error_code ignored;
  return std::filesystem::is_symlink(dataset.on_disk(path), ignored);
}

// Two databases with the same records may have other pages.
const hash::Sha256& digest_of_bytes(const manifest::Entry& entry) {
  return entry.pages ? entry.pages->digest : entry.digest;
}

// Those in force, and nested ones that agreed with them and would now fail a check of their part.
std::set<std::string> outdated_manifests(Run& run, const Installed& installed, const Manifests& version) {
  std::set<std::string> outdated(installed.paths().begin(), installed.paths().end());
  for (const std::string& path : run.dataset.manifests) {
    const Manifest* governor = version.governor(path);
    if (governor == nullptr || usual_path_of(*governor) == path) continue;
    Manifest nested = open_manifest(run.dataset.on_disk(path), {}, run.runtime.io.tmp_dir);
    nested.scope = Domain::described_by(path);
    const auto agrees = [&](const Manifest& other) {
      return other.scope.contains(path) && !disagreement(nested, other, nested.scope);
    };
    const Manifests& old = installed.manifests();
    if (nested.reader && !agrees(*governor) && std::any_of(old.begin(), old.end(), agrees))
      outdated.insert(path);
  }
  for (const Manifest& manifest : version) outdated.erase(usual_path_of(manifest));
  return outdated;
}

}  // namespace

SyncPlan::SyncPlan(Run& run, const Dataset& source, const Manifests& version, const Installed& installed,
                   const std::vector<Target>& targets, bool discards, const Moves* fetched)
    : run_(run),
      source_(source),
      version_(version),
      installed_(installed),
      discards_(discards),
      is_same_version_(installed.is(version)),
      is_following_(is_same_version_) {
  if (fetched != nullptr) {
    plan_fetched(targets, *fetched);
  } else {
    needs = find_needs(run, version, targets, true);
  }
  new_folders = find_absent_folders(run, version, needs);
  if (!is_same_version_) {
    plan_removals(targets);
    compare_with_installed();
    plan_old_folders();
    plan_manifests();
    is_following_ = !discards && is_following();
  }
  require_free_paths();
  require_replaceable_databases();
  // A folder of version control is left alone once it is there, so it has to come whole.
  const auto is_version_control = [](const Need& need) { return is_in_version_control(need.target->path()); };
  const bool is_first_version = installed.paths().empty() && run.dataset.listing.files.empty();
  adds_directly =
      (is_same_version_ || is_first_version) && std::none_of(needs.begin(), needs.end(), is_version_control);
  if (adds_directly) write_additions_directly(needs);
}

// The other files have just been read, and are not read again.
void SyncPlan::plan_fetched(const std::vector<Target>& targets, const Moves& fetched) {
  std::ranges::copy_if(targets, std::back_inserter(lacking_), [&](const Target& target) {
    return target.file == nullptr || fetched.contains(target.listed());
  });
  needs = find_needs(run_, version_, lacking_, true);
  for (Need& need : needs) {
    const auto side_file = fetched.find(need.target->path());
    if (side_file == fetched.end()) continue;
    need.state = Need::State::kMoved;
    need.is_whole = true;
    moves.insert(*side_file);
  }
}

void SyncPlan::plan_removals(const std::vector<Target>& targets) {
  std::set<const File*> staying;
  for (const Target& target : targets) staying.insert(target.file);
  for (const Target& old : installed_.files()) {
    const std::string path = old.path();
    if (!staying.contains(old.file) && !is_in_version_control(path) && !lies_behind_link(run_.dataset, path))
      removals.push_back(removal_of(run_.dataset, path));
  }
}

// A file that the new version drops stays if it has been edited.
void SyncPlan::compare_with_installed() {
  std::vector<Step> outgoing = std::exchange(removals, {});
  for (const Need& need : needs) {
    if (need.before.exists) outgoing.push_back(need.step(run_.dataset));
  }
  const std::vector<bool> as_listed = installed_.displaces_only_listed_bytes(outgoing);
  std::vector<Step> unedited;
  for (size_t i = 0; i < outgoing.size(); ++i) {
    if (!as_listed[i]) continue;
    const Step& step = unedited.emplace_back(std::move(outgoing[i]));
    // A sync installs no links, so one is the user's own work, whatever it leads to.
    if (!is_link(run_.dataset, step.path)) as_listed_.insert(step.path);
    if (step.kind != Kind::kRemove) continue;
    removals.push_back(step);
    if (installed_.manifests().entry_of(step.path)->database() != nullptr)
      locks_.push_back(removal_of(run_.dataset, lmdb::lock_file_of(step.path)));
  }
  plan_moves(unedited);
}

void SyncPlan::plan_moves(const std::vector<Step>& outgoing) {
  std::multimap<hash::Sha256, std::string> movable;
  for (const Step& step : outgoing) {
    // A link would lead elsewhere from another folder.
    if (step.kind != Kind::kPatch && !is_link(run_.dataset, step.path))
      movable.emplace(digest_of_bytes(*installed_.manifests().entry_of(step.path)), step.path);
  }
  for (Need& need : needs) {
    // What a patch displaces is not all of its file, so that file is not known to be the installed one.
    if (!need.is_whole) continue;
    const auto found = movable.extract(digest_of_bytes(*need.target->expected));
    if (!found) continue;
    need.state = Need::State::kMoved;
    moves.emplace(need.target->path(), found.mapped());
  }
}

// Each would count as a class, so those that become empty go. A file manager's leftovers go with them.
void SyncPlan::plan_old_folders() {
  std::set<std::string, std::greater<>> folders;
  for (const Manifest& manifest : installed_.manifests()) {
    if (!manifest.scope.one_file && !manifest.scope.path.empty()) folders.insert(manifest.scope.path);
    for (const io::Path folder : manifest.folders()) folders.insert(manifest.to_dataset(folder));
  }
  for (const Manifest& manifest : version_) {
    for (Bytes above = manifest.scope.path; !above.empty(); above = io::folder_of(above))
      folders.erase(std::string(above));
    for (const io::Path folder : manifest.folders()) folders.erase(manifest.to_dataset(folder));
  }
  for (const std::string& folder : folders) {
    std::error_code ignored;
    if (io::stays_inside(folder) && !is_in_version_control(folder) &&
        place_of(run_.dataset, folder).in_dataset == folder &&
        std::filesystem::is_directory(run_.dataset.on_disk(folder), ignored))
      old_folders_.push_back(folder);
  }
  as_listed_.insert(old_folders_.begin(), old_folders_.end());
  for (const File& file : run_.dataset.listing.files) {
    if (old_folders_.empty() || !sample::is_left_by_file_manager(file.path.name())) continue;
    const std::string path = file.path.text();
    if (installed_.manifests().entry_of(path) == nullptr &&
        std::binary_search(old_folders_.begin(), old_folders_.end(), io::folder_of(path), std::greater<>()))
      leftovers_.push_back(removal_of(run_.dataset, path));
  }
}

void SyncPlan::plan_manifests() {
  const Dataset& dataset = run_.dataset;
  const auto remove = [&](const std::string& path, std::vector<Step>& into) {
    if (const Step step = removal_of(dataset, path); step.before.exists) into.push_back(step);
  };
  for (const std::string& path : outdated_manifests(run_, installed_, version_)) {
    if (lies_behind_link(dataset, path)) continue;
    remove(signature_of(path), old_manifests_);
    remove(path, old_manifests_);
  }
  for (const Manifest& manifest : version_) {
    const std::string path = usual_path_of(manifest);
    // What lies behind a link is refused, file by file.
    if (lies_behind_link(dataset, path)) continue;
    const bool is_new = !is_in_place(dataset, manifest);
    if (!manifest.signature.empty()) {
      manifest_steps_.push_back(replacement_of(dataset, signature_of(path)));
    } else if (is_new) {
      remove(signature_of(path), manifest_steps_);
    }
    if (is_new) manifest_steps_.push_back(replacement_of(dataset, path));
  }
  manifest_steps_.push_back(replacement_of(dataset, dataset.side_file(side::kOrigin)));
}

bool SyncPlan::is_following() {
  const std::optional<Origin> origin = Origin::of(run_.dataset, installed_);
  return origin && (origin->is(source_) || origin->still_has_version(run_));
}

// A file can take the place of a folder, or the reverse, only if that is the old version's and goes.
void SyncPlan::require_free_paths() const {
  const Dataset& dataset = run_.dataset;
  std::set<std::string> going(old_folders_.begin(), old_folders_.end());
  for (const std::vector<Step>* some : {&removals, &leftovers_, &locks_, &old_manifests_}) {
    for (const Step& step : *some) going.insert(step.path);
  }
  const auto refuse = [&](const std::string& path) {
    run_.findings.add(finding_with(Cause::kRepairRefused, path, {Reason::kInTheWay}));
  };
  for (const std::string& folder : new_folders) {
    if (Mark::of(dataset.on_disk(folder)).exists && !going.contains(folder)) refuse(folder);
  }
  for (const Need& need : needs) {
    const std::string path = need.target->path();
    if (!need.before.exists && !dataset.listing.folders.empty() && !is_emptied(dataset, path, going))
      refuse(path);
  }
}

// None may be open, or have commits that were made here.
void SyncPlan::require_replaceable_databases() const {
  const auto require_closed = [&](const std::string& path) {
    const bool is_open =
        objection_to_patching(database_at(run_, path), real_path_of(run_.dataset, path)) == Reason::kInUse;
    if (is_open) run_.findings.add(finding_with(Cause::kRepairRefused, path, {Reason::kInUse}));
    return !is_open;
  };
  for (const Step& step : removals) {
    if (installed_.manifests().entry_of(step.path)->database() != nullptr) require_closed(step.path);
  }
  // A database that was being written in place has the meta pages of one version or the other.
  const bool heeds_commits = !discards_ && !run_.dataset.unfinished(Work::kSync);
  for (const Need& need : needs) {
    if (need.target->file == nullptr) continue;
    const std::string path = need.target->path();
    const Manifests& old = installed_.manifests();
    const Target was{{need.target->file, old.entry_of(path), old.governor(path)}};
    const bool was_database = was.expected != nullptr && was.expected->database() != nullptr;
    if (!(need.is_large() ? require_patchable(run_, need) : was_database && require_closed(path))) continue;
    if (heeds_commits && !old.empty() && is_other_data(run_, was.expected != nullptr ? was : *need.target))
      run_.findings.add({Cause::kLocalCommits, path});
  }
}

void SyncPlan::write_in_place() {
  adds_directly = true;
  write_all_directly(needs);
}

uint64_t SyncPlan::bytes_of_manifests() const {
  uint64_t bytes = 0;
  for (const Manifest& manifest : version_)
    bytes += is_same_version_ || !manifest.reader ? 0 : manifest.reader->size();
  return bytes;
}

std::set<std::string> SyncPlan::paths() const {
  std::set<std::string> paths(new_folders.begin(), new_folders.end());
  paths.merge(paths_of(removals));
  paths.merge(paths_of(manifest_steps_));
  // No job can be using a file that is absent, but it may be using its folder.
  for (const Need& need : needs) {
    const std::string path = need.target->path();
    paths.insert(need.before.exists ? path : io::join(io::folder_of(path), kManifestName));
  }
  return paths;
}

Keeping SyncPlan::keeping() const {
  // An undo fits the new version if it brings back the old manifests too, and otherwise only the old.
  Keeping keeping{discards_, fingerprint_of(is_following_ ? installed_.manifests() : version_)};
  if (!adds_directly || !is_same_version_) return keeping;
  keeping.additions = additions_of(needs);
  keeping.additions.insert(keeping.additions.end(), new_folders.begin(), new_folders.end());
  return keeping;
}

std::vector<Step> SyncPlan::steps() const {
  std::vector<Step> steps = removals;
  steps.insert(steps.end(), leftovers_.begin(), leftovers_.end());
  steps.insert(steps.end(), old_manifests_.begin(), old_manifests_.end());
  const size_t first_lock = steps.size();
  steps.insert(steps.end(), locks_.begin(), locks_.end());
  for (const std::string& folder : old_folders_) steps.push_back({Kind::kRemoveFolder, folder});
  for (size_t i = 0; !adds_directly && i < new_folders.size(); ++i)
    steps.push_back({Kind::kMakeFolder, new_folders[i]});
  for (Step& step : steps_of(run_.dataset, needs)) steps.push_back(std::move(step));
  steps.insert(steps.end(), manifest_steps_.begin(), manifest_steps_.end());

  for (Step& step : steps) {
    // Of a version that exists elsewhere, only a user's own changes are kept: an edit, or a deletion.
    const bool is_of_data = !is_bookkeeping(io::name_of(step.path));
    const bool is_edited =
        !as_listed_.contains(step.path) && (step.before.exists || lists(installed_.manifests(), step.path));
    step.keeps = !discards_ && (!is_following_ || (is_of_data && is_edited));
  }
  for (size_t i = 0; i < locks_.size(); ++i) steps[first_lock + i].keeps = false;
  return steps;
}

void SyncPlan::stage_manifests() const {
  const Dataset& dataset = run_.dataset;
  std::map<std::string, std::string> staged;
  for (const Step& step : manifest_steps_) {
    if (step.kind == Kind::kPut) staged.emplace(step.path, dataset.on_disk(step.staged));
  }
  for (const Manifest& manifest : version_) {
    const std::string path = usual_path_of(manifest);
    if (staged.contains(path)) write_manifest_to(manifest, staged[path]);
    if (staged.contains(signature_of(path))) write_signature_to(manifest, staged[signature_of(path)]);
  }
  if (!is_same_version_)
    Origin::write(dataset, source_, version_, staged.at(dataset.side_file(side::kOrigin)));
}

}  // namespace dsverify::recover
