#include "recover/sync/history.hpp"

#include <unistd.h>

#include <algorithm>
#include <set>

#include "io/atomic_file.hpp"
#include "io/path.hpp"
#include "recover/destination.hpp"
#include "recover/manifests.hpp"

namespace dsverify::recover {
namespace {

struct KeptManifest {
  Part scope;
  hash::Xxh128 checksum{};
};

bool lists_something_in(const Manifests& version, const Part& part) {
  return std::any_of(version.begin(), version.end(), [&](const Manifest& manifest) {
    if (manifest.scope.path == part.path || part.contains(manifest.scope.path)) return true;
    return manifest.scope.contains(part.path) && !manifest.entries_in(part).empty();
  });
}

void lay_out_history(auto& wire, auto& kept, auto& begun) {
  wire.list(begun, [&](auto& path) { wire.text(path); });
  wire.list(kept, [&](auto& each) {
    wire.text(each.scope.path);
    wire.number(each.scope.one_file);
    wire.fixed(each.checksum);
  });
}

}  // namespace

History::History(Run& run, const Manifests& version)
    : dataset_(run.dataset),
      tmp_dir_(run.runtime.io.tmp_dir),
      was_interrupted_(io::Stamp::of(dataset_.journal(Work::kSync))) {
  Visit visit(run.runtime, dataset_.unlisted());
  Manifests found = find_main_manifest(visit.run, "");
  if (found.empty() || !found.front().prefix.empty()) found = find_manifests(visit.run, "");
  for (Manifest& manifest : std::move(found).release()) {
    if (!manifest.prefix.empty()) continue;
    if (manifest.scope.path != dataset_.single_file && !lists_something_in(version, manifest.scope)) {
      stranger_ = usual_path_of(manifest);
      continue;
    }
    in_force_.push_back(manifest.path == dataset_.default_manifest() ? std::string(io::name_of(manifest.path))
                                                                     : usual_path_of(manifest));
    if (manifest.reader && consult(visit.run, manifest.path, [&] { manifest.reader->read_all(); }))
      manifests_.push_back(std::move(manifest));
  }
  if (was_interrupted_) read_journal();
}

std::string History::path_of_copy(const Manifest& manifest) const {
  return dataset_.on_disk(
      std::string(io::Partial::kMark) + "old-" +
      to_hex(view(hash::xxh128(dataset_.single_file + std::string(view(manifest.checksum))))));
}

void History::read_journal() {
  const std::string bytes = io::read_start(dataset_.journal(Work::kSync), manifest::kMaxBlockSize);
  std::vector<KeptManifest> kept;
  try {
    manifest::Decoder wire(bytes);
    lay_out_history(wire, kept, begun_);
  } catch (const manifest::Damaged&) {
    // Without it, old files are left and named.
    return;
  }
  for (const auto& [scope, checksum] : kept) {
    Manifest manifest = open_manifest(path_of_copy({.path = "", .checksum = checksum}), {}, tmp_dir_);
    manifest.scope = scope;
    const auto is_same = [&](const Manifest& other) {
      return other.checksum == manifest.checksum && other.scope.path == manifest.scope.path;
    };
    if (manifest.reader && std::none_of(manifests_.begin(), manifests_.end(), is_same))
      manifests_.push_back(std::move(manifest));
  }
}

bool History::ends_at(const Manifests& version) const {
  const auto is_there = [&](const Manifest& manifest) { return is_in_place(dataset_, manifest); };
  return !was_interrupted_ && in_force_.size() == version.size() &&
         std::all_of(version.begin(), version.end(), is_there);
}

void History::begin(const Manifests& version, const std::vector<std::string>& to_be_written) {
  std::set<std::string> begun(begun_.begin(), begun_.end());
  begun.insert(to_be_written.begin(), to_be_written.end());
  begun_.assign(begun.begin(), begun.end());
  std::vector<KeptManifest> kept;
  for (Manifest& manifest : manifests_) {
    kept.push_back({manifest.scope, manifest.checksum});
    const std::string copy = path_of_copy(manifest);
    if (manifest.path == copy) continue;
    write_manifest_to(manifest, copy);
    manifest.path = copy;
    manifest.reader->read_from(copy);
  }
  manifest::Encoder wire;
  lay_out_history(wire, kept, begun_);
  io::AtomicFile journal(dataset_.journal(Work::kSync));
  journal.append(wire.bytes());
  journal.commit();
  remove_outdated_manifests(version);
}

// Those that were in force, and nested ones that agreed with them and would now fail a check of their part.
void History::remove_outdated_manifests(const Manifests& version) const {
  std::vector<std::string> outdated = in_force_;
  for (const std::string& path : dataset_.manifests) {
    const Manifest* governor = version.governor(path);
    if (governor == nullptr || usual_path_of(*governor) == path) continue;
    Manifest nested = open_manifest(dataset_.on_disk(path), {}, tmp_dir_);
    nested.scope = Part::described_by(path);
    const auto agrees = [&](const Manifest& other) {
      return other.scope.contains(path) && !disagreement(nested, other, nested.scope);
    };
    if (nested.reader && !agrees(*governor) && std::any_of(manifests_.begin(), manifests_.end(), agrees))
      outdated.push_back(path);
  }
  for (const std::string& path : outdated) {
    const auto takes_its_place = [&](const Manifest& manifest) { return usual_path_of(manifest) == path; };
    if (lies_behind_link(dataset_, path) || std::any_of(version.begin(), version.end(), takes_its_place))
      continue;
    ::unlink(dataset_.on_disk(signature_of(path)).c_str());
    ::unlink(dataset_.on_disk(path).c_str());
  }
}

void History::end() const {
  for (const Manifest& manifest : manifests_) ::unlink(path_of_copy(manifest).c_str());
  if (::unlink(dataset_.journal(Work::kSync).c_str()) != 0 && errno != ENOENT)
    throw io::Error(io::Error::Access::kWrite, dataset_.journal(Work::kSync));
}

}  // namespace dsverify::recover
