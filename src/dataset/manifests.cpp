#include "dataset/manifests.hpp"

#include <algorithm>
#include <filesystem>

#include "io/path.hpp"
#include "manifest/sections.hpp"

namespace dsverify {
namespace {

namespace fs = std::filesystem;

std::string start_of(const std::string& path, uint64_t size) {
  try {
    return io::read_start(path, size);
  } catch (const io::Error& error) {
    throw manifest::Unreadable(error.code().value());
  }
}

void read_checksum_list(Manifest& manifest) {
  const std::string& path = manifest.path;
  // A first look, so that a wrong file of any size is refused at once.
  if (start_of(path, 4 * kKiB).find('\0') != Bytes::npos) {
    throw manifest::Damaged("it is neither a dsverify manifest nor a UTF-8 list of checksums");
  }
  if (io::Stamp::of(path).value_or(io::Stamp{}).size > manifest::kMaxBlockSize) {
    throw manifest::Damaged("a list of checksums is limited to 1 GiB");
  }
  const std::string text = start_of(path, manifest::kMaxBlockSize);
  manifest.list = manifest::parse_checksum_list(text);
  manifest.checksum = hash::xxh128(text);
}

Manifest open_manifest(Run& run, const std::string& path, bool may_be_list) {
  Manifest manifest{path};
  manifest.failed = !consult(run, path, [&] {
    if (may_be_list && !manifest::kMagic.starts_with(start_of(path, manifest::kMagic.size()))) {
      read_checksum_list(manifest);
    } else {
      manifest.reader = std::make_unique<manifest::Reader>(path);
      manifest.checksum = manifest.reader->checksum();
    }
  });
  return manifest;
}

bool lists_something(const Manifest& manifest) {
  const auto& files = manifest.contents().files;
  return std::any_of(files.begin(), files.end(),
                     [&](const auto& file) { return manifest.to_dataset(file.path).has_value(); });
}

// Points a manifest at the dataset, which it calls `prefix`.
void aim(Manifest& manifest, const Dataset& dataset, std::string prefix) {
  manifest.scope = dataset.single_file;
  manifest.one_file = !dataset.single_file.empty();
  manifest.prefix = std::move(prefix);
}

// The names that a dataset goes by: as typed, and with links resolved.
std::vector<fs::path> absolute_names(const Dataset& dataset) {
  std::error_code ignored;
  fs::path real = fs::weakly_canonical(fs::absolute(dataset.root, ignored), ignored);
  if (!real.has_filename()) real = real.parent_path();
  fs::path typed = fs::absolute(dataset.root, ignored).lexically_normal();
  if (!typed.has_filename()) typed = typed.parent_path();
  std::vector<fs::path> names{real};
  if (typed != real && fs::equivalent(typed, real, ignored)) names.insert(names.begin(), typed);
  if (!dataset.single_file.empty()) {
    for (fs::path& name : names) name /= dataset.single_file;
  }
  return names;
}

// A manifest that the user chose may have been made of the dataset in its other form (a folder or
// a single file), or of a folder above it.
void aim_chosen(Manifest& manifest, const Dataset& dataset) {
  const manifest::Contents& contents = manifest.contents();
  if (contents.single_file()) {
    aim(manifest, dataset, "");
    if (manifest.one_file) return;
    manifest.scope = container::kDataFileName;
    manifest.one_file = true;
    return;
  }
  std::error_code ignored;
  const std::string folder = fs::canonical(fs::absolute(manifest.path, ignored).parent_path(), ignored);
  for (const fs::path& name : absolute_names(dataset)) {
    if (const auto prefix = io::relative_to(folder, name.native())) {
      aim(manifest, dataset, std::string(*prefix));
      if (lists_something(manifest)) return;
    }
  }
  aim(manifest, dataset, dataset.single_file);
  if (manifest.one_file && contents.files.size() == 1 && contents.files[0].container)
    manifest.prefix = contents.files[0].path;
}

std::optional<Manifest> find_in_parents(Run& run) {
  for (const fs::path& name : absolute_names(run.dataset)) {
    for (fs::path folder = name; folder.has_relative_path();) {
      folder = folder.parent_path();
      const std::string path = folder / kManifestName;
      if (!io::Stamp::of(path)) continue;
      Manifest manifest = open_manifest(run, path, false);
      aim(manifest, run.dataset, name.lexically_relative(folder));
      if (manifest.failed || lists_something(manifest)) return manifest;
    }
  }
  return std::nullopt;
}

}  // namespace

bool Manifest::ignores(Cause cause) const {
  const std::vector<std::string>& codes = contents().ignored;
  return std::find(codes.begin(), codes.end(), code(cause)) != codes.end();
}

std::optional<std::string> Manifest::to_dataset(Bytes listed) const {
  if (one_file) return listed == prefix ? std::optional(scope) : std::nullopt;
  const std::optional<Bytes> inner = io::relative_to(prefix, listed);
  return inner ? std::optional(io::join(scope, *inner)) : std::nullopt;
}

bool Manifest::governs(Bytes dataset_path) const {
  return one_file ? dataset_path == scope : io::relative_to(scope, dataset_path).has_value();
}

bool Manifest::excludes(Bytes dataset_path) const {
  const std::optional<Bytes> inner = one_file ? std::nullopt : io::relative_to(scope, dataset_path);
  return inner && !contents().excludes.empty() &&
         io::matches_any(contents().excludes, io::join(prefix, *inner));
}

Manifests find_main_manifest(Run& run, const std::string& chosen) {
  const Dataset& dataset = run.dataset;
  Manifests manifests;
  if (!chosen.empty() || io::Stamp::of(dataset.default_manifest())) {
    Manifest& manifest = manifests.emplace_back(
        open_manifest(run, chosen.empty() ? dataset.default_manifest() : chosen, !chosen.empty()));
    aim_chosen(manifest, dataset);
  } else if (std::optional<Manifest> above = find_in_parents(run)) {
    manifests.push_back(std::move(*above));
  }
  return manifests;
}

void list_dataset(Run& run, const Manifests& main, const std::string& chosen) {
  const bool same_root = !main.empty() && main.back().prefix.empty();
  run.dataset.list(same_root ? main.back().contents().excludes : std::vector<std::string>(), {chosen},
                   run.runtime.io);
}

void add_nested_manifests(Run& run, Manifests& manifests) {
  std::vector<std::string> paths = run.dataset.manifests;
  const auto nearness = [](Bytes path) {
    return std::pair(std::count(path.begin(), path.end(), '/'), path.ends_with(kSidecarSuffix));
  };
  std::stable_sort(paths.begin(), paths.end(), [&](Bytes a, Bytes b) { return nearness(a) < nearness(b); });
  for (const std::string& path : paths) {
    const auto excluded = [&](const Manifest& manifest) { return manifest.excludes(path); };
    if (path == kManifestName || io::name_of(path).starts_with("._") ||
        std::any_of(manifests.begin(), manifests.end(), excluded)) {
      continue;
    }
    Manifest manifest = open_manifest(run, run.dataset.on_disk(path), false);
    manifest.one_file = path.ends_with(kSidecarSuffix);
    manifest.scope =
        manifest.one_file ? path.substr(0, path.size() - kSidecarSuffix.size()) : io::folder_of(path);
    // Under such a name, anything else is a manifest that someone keeps here for another dataset.
    if (manifest.failed || manifest.one_file == manifest.contents().single_file())
      manifests.push_front(std::move(manifest));
  }
}

bool is_manifest(const std::string& path) {
  try {
    return io::read_start(path, manifest::kMagic.size()) == manifest::kMagic;
  } catch (const io::Error&) {
    return false;
  }
}

bool consult(Run& run, const std::string& manifest_path, const std::function<void()>& use) {
  try {
    use();
    return true;
  } catch (const manifest::Damaged& damage) {
    run.findings.add({Cause::kManifestDamaged, manifest_path, damage.what()});
  } catch (const manifest::Unreadable& error) {
    const int number = error.code().value();
    const Cause cause = number == ENOENT ? Cause::kNoManifest
                        : number == EIO  ? Cause::kManifestDamaged
                                         : Cause::kCannotRead;
    run.findings.add({cause, manifest_path, error.code().message()});
  }
  return false;
}

}  // namespace dsverify
