#include "operations/recover/transfer/installed.hpp"

#include <algorithm>
#include <set>

#include "core/io/path.hpp"
#include "operations/recover/journal/manifests.hpp"

namespace dsverify::recover {
namespace {

bool lists_something_in(const Manifests& version, const Domain& part) {
  return std::any_of(version.begin(), version.end(), [&](const Manifest& manifest) {
    if (manifest.scope.path == part.path || part.contains(manifest.scope.path)) return true;
    return manifest.scope.contains(part.path) && !manifest.entries_in(part).empty();
  });
}

}  // namespace

Installed::Installed(Run& run, const Manifests* next) : run_(run) {
  const Dataset& dataset = run.dataset;
  Visit visit(run.runtime, dataset.unlisted());
  Manifests found = find_main_manifest(visit.run, "");
  if (found.empty() || !found.front().prefix.empty()) found = find_manifests(visit.run, "");
  for (Manifest& manifest : std::move(found).release()) {
    if (!manifest.prefix.empty()) continue;
    const bool is_nested = manifest.scope.path != dataset.single_file;
    if (is_nested && next != nullptr && !lists_something_in(*next, manifest.scope)) {
      stranger_ = usual_path_of(manifest);
      continue;
    }
    paths_.push_back(manifest.path == dataset.default_manifest() ? std::string(io::name_of(manifest.path))
                                                                 : usual_path_of(manifest));
    if (manifest.reader && consult(visit.run, manifest.path, [&] { manifest.reader->read_all(); }))
      manifests_.add(std::move(manifest));
  }
}

bool Installed::is(const Manifests& version) const {
  const auto is_there = [&](const Manifest& manifest) { return is_in_place(run_.dataset, manifest); };
  return paths_.size() == version.size() && std::all_of(version.begin(), version.end(), is_there);
}

std::vector<Target> Installed::files() const {
  std::vector<Target> files = targets_of(run_.dataset, manifests_);
  std::erase_if(files, [](const Target& target) { return target.file == nullptr; });
  return files;
}

std::vector<bool> Installed::displaces_only_listed_bytes(const std::vector<Step>& steps) const {
  std::vector<bool> only_listed(steps.size());
  std::vector<Target> small;
  std::vector<size_t> their_steps;
  for (size_t i = 0; i < steps.size(); ++i) {
    const std::string& path = steps[i].path;
    if (!steps[i].before.exists) continue;
    const Target old{{run_.dataset.listing.find(path), manifests_.entry_of(path), manifests_.governor(path)}};
    if (old.file == nullptr || old.expected == nullptr) continue;
    if (old.expected->pages) {
      const bool is_patch = steps[i].kind == Step::Kind::kPatch;
      only_listed[i] =
          matches_by_extents(run_, old, is_patch ? steps[i].displaced_extents() : std::vector<bool>());
    } else {
      small.push_back(old);
      their_steps.push_back(i);
      only_listed[i] = true;
    }
  }
  std::vector<const Target*> all;
  all.reserve(small.size());
  for (const Target& old : small) all.push_back(&old);
  for (const Target* differing : differing_files(run_, all, [&](size_t i) { return small[i].file; }))
    only_listed[their_steps[static_cast<size_t>(differing - small.data())]] = false;
  return only_listed;
}

bool Installed::lists_all_displaced_by(const std::vector<Step>& steps) const {
  const std::vector<bool> only_listed = displaces_only_listed_bytes(steps);
  return std::count(only_listed.begin(), only_listed.end(), false) == 0;
}

std::string fingerprint_of(const Manifests& manifests) {
  std::set<std::string> each;
  for (const Manifest& manifest : manifests) {
    // A dataset that is one file may have another name at its source.
    const bool is_alone = manifests.size() == 1 && manifest.scope.one_file;
    each.insert((is_alone ? "" : manifest.scope.path) + '\0' + to_hex(view(manifest.checksum)));
  }
  std::string all;
  for (const std::string& one : each) all += one;
  return all.empty() ? "" : to_hex(view(hash::xxh128(all)));
}

}  // namespace dsverify::recover
