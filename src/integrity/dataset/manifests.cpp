#include "integrity/dataset/manifests.hpp"

#include <algorithm>
#include <filesystem>

#include "core/base/parallel.hpp"
#include "core/io/path.hpp"
#include "formats/manifest/hub.hpp"
#include "formats/manifest/sections.hpp"
#include "integrity/remote/connect.hpp"

namespace dsverify {
namespace {

namespace fs = std::filesystem;

// A manifest above is read only for a warning, so it may cost only so many times what the dataset's own does.
constexpr uint64_t kLargestAboveInOwnSizes = 64;
constexpr uint64_t kSmallManifest = 4 * kKiB;
// Of a manifest's files, so many are looked for to tell which folder it was made of.
constexpr size_t kFilesLookedFor = 256;
constexpr unsigned kManifestsOpenedAtOnce = 64;

// One that lies where the dataset does.
Manifest open(const Run& run, const std::string& path, Opening opening = {}) {
  opening.remote = run.dataset.remote;
  return open_manifest(path, opening, run.runtime.io.tmp_dir);
}

Manifest open_chosen(const Run& run, const std::string& chosen, Opening opening) {
  const std::optional<remote::Address> address = remote::Address::parse(chosen);
  if (address) opening.remote = remote::connect(*address, run.runtime.io);
  return open_manifest(address ? address->shown() : chosen, opening, run.runtime.io.tmp_dir);
}

uint64_t size_of(const std::string& path) { return io::Stamp::of(path).value_or(io::Stamp{}).size; }

// Points a manifest at the dataset, which it calls `prefix`.
void aim(Manifest& manifest, const Dataset& dataset, std::string prefix) {
  manifest.scope = {dataset.single_file, !dataset.single_file.empty()};
  manifest.prefix = std::move(prefix);
}

// Hashes from the Hub, in the place of a manifest.
Manifest stand_in(std::string place, manifest::ChecksumList list, const Dataset& dataset,
                  std::string prefix) {
  Manifest manifest{.path = std::move(place), .list = std::move(list)};
  aim(manifest, dataset, std::move(prefix));
  std::string digests;
  for (const manifest::Entry& entry : manifest.entries())
    digests.append(entry.path.text()).append(view(entry.digest));
  manifest.checksum = hash::xxh128(digests);
  return manifest;
}

// The names that a dataset goes by: as typed, and with links resolved. Nothing is looked for above a remote
// one.
std::vector<fs::path> absolute_names(const Dataset& dataset) {
  if (dataset.remote) return {};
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

size_t count_present(const manifest::Contents& contents, const std::string& folder) {
  const size_t step = divide_up(contents.files.size(), kFilesLookedFor);
  std::atomic<size_t> present = 0;
  const auto look_for = [&](size_t i) {
    if (io::Stamp::of(io::join(folder, contents.files[i * step].path.text()))) ++present;
  };
  parallel::for_each_index(divide_up(contents.files.size(), step), look_for, parallel::kWaitsOnCalls);
  return present;
}

// It lies in `folder`, above the dataset, and would list something in the dataset if it was made of that
// folder. But so would the dataset's own, if the dataset holds a folder of its own name.
bool was_made_of(const std::string& folder, const Manifest& manifest, const Dataset& dataset) {
  const Bytes name = io::name_of(manifest.path);
  if (!dataset.single_file.empty() || name == kManifestName) return true;
  // As `sha256sum -c` would read it there.
  if (!manifest.reader && manifest.entries().size() == manifest.contents().files.size()) return true;
  if (name.starts_with(std::string(io::name_of(manifest.prefix)) + ".")) return false;
  // Damage can sway this count, so it comes last, and the verdict line says if only a part was compared.
  return count_present(manifest.contents(), folder) > count_present(manifest.contents(), dataset.root);
}

// The dataset may be in its other form: a folder where there was a single file, or the reverse.
void aim_at_dataset(Manifest& manifest, const Dataset& dataset) {
  const manifest::Contents& contents = manifest.contents();
  aim(manifest, dataset, contents.single_file() ? "" : dataset.single_file);
  if (contents.single_file() && dataset.single_file.empty()) {
    manifest.scope = {std::string(container::kDataFileName), true};
  } else if (manifest.scope.one_file && contents.files.size() == 1 && contents.files[0].container) {
    manifest.prefix = contents.files[0].path.text();
  }
}

// One that the user chose may also have been made of the folder that it lies in.
void aim_chosen(Manifest& manifest, const Dataset& dataset) {
  std::error_code ignored;
  const std::string folder = fs::canonical(fs::absolute(manifest.path, ignored).parent_path(), ignored);
  for (const fs::path& name : absolute_names(dataset)) {
    const std::optional<Bytes> prefix = io::relative_to(folder, name.native());
    if (!prefix) continue;
    aim(manifest, dataset, std::string(*prefix));
    if (!manifest.entries().empty() && was_made_of(folder, manifest, dataset)) return;
  }
  aim_at_dataset(manifest, dataset);
}

std::optional<Manifest> find_above(const Run& run, uint64_t largest = UINT64_MAX) {
  for (const fs::path& name : absolute_names(run.dataset)) {
    for (fs::path folder = name; folder.has_relative_path();) {
      folder = folder.parent_path();
      const std::string path = folder / kManifestName;
      const std::optional<io::Stamp> stamp = io::Stamp::of(path);
      if (!stamp || stamp->size > largest) continue;
      Manifest manifest = open(run, path);
      aim(manifest, run.dataset, name.lexically_relative(folder));
      if (manifest.failure || !manifest.entries().empty()) return manifest;
    }
  }
  return std::nullopt;
}

std::optional<Manifest> find_main(const Run& run, const std::string& chosen, const Opening& opening) {
  const Dataset& dataset = run.dataset;
  if (!chosen.empty() || dataset.has(io::name_of(dataset.default_manifest()))) {
    Manifest manifest =
        chosen.empty() ? open(run, dataset.default_manifest(), opening) : open_chosen(run, chosen, opening);
    (chosen.empty() ? aim_at_dataset : aim_chosen)(manifest, dataset);
    return manifest;
  }
  std::optional<Manifest> above = find_above(run);
  if (!above || !opening.is_pinned()) return above;
  const std::string path = above->path;
  const std::string prefix = above->prefix;
  above.reset();
  Manifest pinned = open(run, path, opening);
  aim(pinned, dataset, prefix);
  return pinned;
}

bool is_itself_a_manifest(const Dataset& dataset) {
  if (dataset.single_file.empty()) return false;
  Monitor uncounted;
  io::Context context{uncounted};
  const io::Opened opened = dataset.open(dataset.single_file, context);
  return opened.file && opened.file->read(0, manifest::kMagic.size()).bytes() == manifest::kMagic;
}

// A manifest named directly is taken whole. If it is of a single file, that file is named after it.
Manifests open_directly(Run& run) {
  const std::string target = run.dataset.on_disk(run.dataset.single_file);
  Manifest manifest = open(run, target);
  if (manifest.failure) run.findings.add(*manifest.failure);
  const Bytes name = io::name_of(target);
  if (manifest.contents().single_file())
    manifest.scope = {std::string(name.substr(0, name.rfind(kSidecarSuffix))), true};
  Manifests manifests;
  manifests.add(std::move(manifest));
  return manifests;
}

std::vector<std::string> paths_listed_by(const Manifests& manifests) {
  std::vector<std::string> paths;
  manifests.for_each_entry(
      [&](const Manifest&, const manifest::Entry&, std::string path) { paths.push_back(std::move(path)); });
  return paths;
}

// Says whether they agree.
bool warn_unless_agreed(Run& run, const Manifest& holder, const Manifest& other, const Domain& part) {
  if (holder.failure || other.failure || other.list.from_hub) return true;
  std::optional<Finding> finding = disagreement(holder, other, part);
  if (!finding) return true;
  finding->path = part.path;
  finding->detail = other.path;
  run.findings.add(*finding);
  return false;
}

// Each level can overrule only those that follow it.
std::vector<std::vector<std::string>> nested_by_level(const Dataset& dataset) {
  std::map<std::pair<ptrdiff_t, bool>, std::vector<std::string>> levels;
  for (const std::string& path : dataset.manifests) {
    if (path != kManifestName && !io::name_of(path).starts_with("._"))
      levels[{std::count(path.begin(), path.end(), '/'), path.ends_with(kSidecarSuffix)}].push_back(path);
  }
  std::vector<std::vector<std::string>> ordered;
  ordered.reserve(levels.size());
  for (auto& [level, paths] : levels) ordered.push_back(std::move(paths));
  return ordered;
}

// Null unless it is to be in force.
std::optional<Manifest> open_nested(Run& run, const Manifests& outer, const std::string& path,
                                    const Opening& opening) {
  if (outer.exclude(path)) return std::nullopt;
  Manifest manifest = open(run, run.dataset.on_disk(path), opening);
  manifest.scope = Domain::described_by(path);
  // Under such a name, anything else is a manifest that someone keeps here for another dataset.
  if (!manifest.failure && manifest.scope.one_file != manifest.contents().single_file()) return std::nullopt;
  const Manifest* holder = outer.governor(path);
  if (holder == nullptr || holder->failure || holder->list.from_hub || !holder->prefix.empty())
    return manifest;
  if (manifest.failure) {
    run.findings.add(
        finding_with(Cause::kSkipped, path, {Reason::kUnusableManifest, manifest.failure->detail}));
  } else {
    warn_unless_agreed(run, *holder, manifest, manifest.scope);
  }
  return std::nullopt;
}

}  // namespace

const Manifest& Manifests::add(Manifest manifest) {
  const Manifest& added = all_.emplace_back(std::move(manifest));
  (added.scope.one_file ? by_file_ : by_folder_)[added.scope.path] = &added;
  return added;
}

const Manifest* Manifests::governor(Bytes path) const {
  if (all_.size() <= 1) return !empty() && front().scope.contains(path) ? &front() : nullptr;
  if (const auto own = by_file_.find(path); own != by_file_.end()) return own->second;
  while (!path.empty()) {
    path = io::folder_of(path);
    if (const auto nearest = by_folder_.find(path); nearest != by_folder_.end()) return nearest->second;
  }
  return nullptr;
}

const manifest::Entry* Manifests::entry_of(const std::string& path) const {
  const Manifest* manifest = path.empty() ? nullptr : governor(path);
  const auto found =
      manifest != nullptr ? manifest->entries_in({path, true}) : std::span<const manifest::Entry>();
  return found.empty() ? nullptr : found.data();
}

bool Manifests::exclude(Bytes path) const {
  const Manifest* manifest = governor(path);
  return manifest != nullptr && manifest->excludes(path);
}

bool Manifests::take_in(Bytes by_product) const {
  const Manifest* manifest = governor(by_product);
  return manifest != nullptr && manifest->takes_in(by_product);
}

void Manifests::for_each_entry(const OnEntry& on_entry) const {
  for (const Manifest& manifest : all_) {
    for (const manifest::Entry& entry : manifest.entries()) {
      std::string path = manifest.to_dataset(entry.path);
      if (is_governor(manifest, path)) on_entry(manifest, entry, std::move(path));
    }
  }
}

// Each manifest's files are in order, so only those of several have to be sorted.
void Manifests::for_each_entry_in_order(const OnEntry& on_entry) const {
  if (size() <= 1) return for_each_entry(on_entry);
  std::map<std::string, std::pair<const Manifest*, const manifest::Entry*>> files;
  for_each_entry([&](const Manifest& manifest, const manifest::Entry& entry, std::string path) {
    files.try_emplace(std::move(path), &manifest, &entry);
  });
  for (const auto& [path, file] : files) on_entry(*file.first, *file.second, path);
}

Manifests find_main_manifest(Run& run, const std::string& chosen, Opening opening) {
  opening.chosen = !chosen.empty();
  Manifests manifests;
  if (std::optional<Manifest> main = find_main(run, chosen, opening)) {
    if (main->failure) run.findings.add(*main->failure);
    manifests.add(std::move(*main));
  }
  return manifests;
}

Manifests manifests_named_by(Run& run) {
  const Bytes name = run.dataset.single_file;
  if (name == kManifestName || name.ends_with(kSidecarSuffix) || is_itself_a_manifest(run.dataset))
    return open_directly(run);
  Manifests manifests = find_main_manifest(run, "");
  if (!manifests.empty() && manifests.front().prefix.empty()) return manifests;
  run.dataset.list({}, {}, run.runtime.io);
  add_nested_manifests(run, manifests);
  if (manifests.empty())
    run.findings.add({Cause::kNoManifest, run.dataset.default_manifest(), "No such file or directory"});
  return manifests;
}

Manifest published_hashes(const Dataset& source, const std::function<bool(Bytes path)>& takes) {
  manifest::ChecksumList list{.from_hub = true};
  std::set<std::string> folders;
  for (const io::Remote::Published& file : source.remote->published(source.root)) {
    if (is_bookkeeping(io::name_of(file.path)) || (takes && !takes(file.path))) continue;
    list.contents.files.push_back({list.contents.paths.add(file.path), file.size, file.digest});
    list.kinds.push_back(file.kind);
    Bytes folder = io::folder_of(file.path);
    while (!folder.empty() && folders.emplace(folder).second) folder = io::folder_of(folder);
  }
  for (const std::string& folder : folders) list.contents.folders.push_back(list.contents.paths.add(folder));
  return stand_in(source.root, std::move(list), source, source.single_file);
}

std::optional<Manifest> find_hub_download(const Run& run) {
  if (run.dataset.remote && run.dataset.remote->publishes_hashes()) return published_hashes(run.dataset);
  for (const fs::path& name : absolute_names(run.dataset)) {
    for (fs::path folder = run.dataset.single_file.empty() ? name : name.parent_path();
         folder.has_relative_path(); folder = folder.parent_path()) {
      std::optional<manifest::ChecksumList> list = manifest::read_hub_download(folder);
      if (!list) continue;
      Manifest download = stand_in(folder, std::move(*list), run.dataset,
                                   std::string(io::relative_to(folder.native(), name.native()).value_or("")));
      if (!download.entries().empty()) return download;
    }
  }
  return std::nullopt;
}

void list_dataset(Run& run, const Manifests& main, const std::string& chosen) {
  const bool same_root = !main.empty() && main.front().prefix.empty() && main.front().scope.path.empty();
  const auto size_of_file = [&](const std::string& path) {
    const manifest::Entry* entry = main.entry_of(path);
    return entry != nullptr && entry->size != manifest::kUnknownSize ? std::optional(entry->size)
                                                                     : std::nullopt;
  };
  Dataset::Expected expected;
  if (same_root && !main.front().failure)
    expected = {[&] { return paths_listed_by(main); }, main.front().folders(), size_of_file};
  run.dataset.list(same_root ? main.front().contents().excludes : std::vector<std::string>(), {chosen},
                   run.runtime.io, expected);
  run.dataset.take_in([&](Bytes path) { return main.take_in(path); });
  if (run.dataset.may_have_more) run.findings.add({Cause::kNotListed});
}

bool add_nested_manifests(Run& run, Manifests& manifests, const Opening& opening) {
  const Manifest* above =
      !manifests.empty() && !manifests.front().prefix.empty() ? &manifests.front() : nullptr;
  bool agreed = true;
  for (const std::vector<std::string>& paths : nested_by_level(run.dataset)) {
    std::vector<std::optional<Manifest>> opened(paths.size());
    parallel::for_each_index(paths.size(),
                             [&](size_t i) { opened[i] = open_nested(run, manifests, paths[i], opening); },
                             {.when_slow = kManifestsOpenedAtOnce});
    for (std::optional<Manifest>& each : opened) {
      if (!each) continue;
      if (each->failure) run.findings.add(*each->failure);
      const Manifest& added = manifests.add(std::move(*each));
      if (above != nullptr && !warn_unless_agreed(run, added, *above, added.scope)) agreed = false;
    }
  }
  run.dataset.take_in([&](Bytes path) { return manifests.take_in(path); });
  return agreed;
}

void warn_if_above_disagrees(Run& run, const Manifest& own) {
  if (own.scope.path != run.dataset.single_file) return;
  const uint64_t largest =
      own.reader ? kLargestAboveInOwnSizes * std::max(size_of(own.path), kSmallManifest) : UINT64_MAX;
  if (const std::optional<Manifest> above = find_above(run, largest))
    warn_unless_agreed(run, own, *above, own.scope);
}

}  // namespace dsverify
