#include "commands/frame.hpp"
#include "dataset/manifests.hpp"
#include "io/path.hpp"

namespace dsverify {
namespace commands {
namespace {

using OnItem = std::function<void(const ListedItem&)>;

void list_records(const manifest::Reader& reader, const manifest::Container& container, Bytes path,
                  const OnItem& on_item) {
  for (const manifest::Tree& tree : reader.trees(container)) {
    for (manifest::RecordReader records(reader, tree); !records.done(); records.next()) {
      on_item({to_hex(records.digest()), path, tree.name, records.key()});
    }
  }
}

// A manifest named directly is listed whole. If it is of a single file, that file is named after it.
Manifests open_directly(Run& run, const std::string& target) {
  Manifests manifests;
  consult(run, target, [&] {
    Manifest manifest{target, std::make_unique<manifest::Reader>(target)};
    manifest.one_file = manifest.contents().single_file();
    const Bytes name = io::name_of(target);
    if (manifest.one_file) manifest.scope = name.substr(0, name.rfind(kSidecarSuffix));
    manifests.push_back(std::move(manifest));
  });
  return manifests;
}

Manifests manifests_to_list(Run& run, const std::string& target) {
  const Bytes name = run.dataset.single_file;
  if (name == kManifestName || name.ends_with(kSidecarSuffix) || is_manifest(target))
    return open_directly(run, target);
  Manifests manifests = find_main_manifest(run, "");
  if (!manifests.empty()) return manifests;
  run.dataset.list({}, {}, run.runtime.io);
  add_nested_manifests(run, manifests);
  if (manifests.empty())
    run.findings.add({Cause::kNoManifest, run.dataset.default_manifest(), "No such file or directory"});
  return manifests;
}

void list(Run& run, const std::string& target, const ListOptions& options, const OnItem& on_item) {
  const Manifests manifests = manifests_to_list(run, target);
  std::map<std::string, std::pair<const Manifest*, const manifest::Entry*>> files;
  for (const Manifest& manifest : manifests) {
    for (const manifest::Entry& file : manifest.contents().files) {
      if (const auto path = manifest.to_dataset(file.path)) files.try_emplace(*path, &manifest, &file);
    }
  }
  for (const auto& listed : files) {
    const Manifest* manifest = listed.second.first;
    const manifest::Entry* file = listed.second.second;
    const bool database = file->database() != nullptr;
    if (!database) on_item({to_hex(view(file->digest)), listed.first});
    if (!file->container || (!database && !options.records)) continue;
    if (file->container->opaque) {
      run.findings.add(finding_with(Cause::kPagesOnly, listed.first, {Reason::kNoRecordsListed}));
      continue;
    }
    const Bytes path = database && files.size() == 1 ? Bytes() : listed.first;
    consult(run, manifest->path, [&] { list_records(*manifest->reader, *file->container, path, on_item); });
  }
}

}  // namespace
}  // namespace commands

Report list(const std::string& target, const std::function<void(const ListedItem&)>& on_item) {
  return list(target, {}, on_item);
}

Report list(const std::string& target, const ListOptions& options,
            const std::function<void(const ListedItem&)>& on_item) {
  return commands::run_command(
      target, {}, [&](Run& run, commands::Draft&) { commands::list(run, target, options, on_item); });
}

}  // namespace dsverify
