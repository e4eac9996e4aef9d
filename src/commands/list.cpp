#include "commands/frame.hpp"
#include "dataset/manifests.hpp"
#include "io/path.hpp"
#include "verify/inventory.hpp"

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
  Manifest manifest = open_manifest(target, {}, run.runtime.io.tmp_dir);
  if (manifest.failure) run.findings.add(*manifest.failure);
  const Bytes name = io::name_of(target);
  if (manifest.contents().single_file())
    manifest.scope = {std::string(name.substr(0, name.rfind(kSidecarSuffix))), true};
  Manifests manifests;
  manifests.add(std::move(manifest));
  return manifests;
}

Manifests manifests_to_list(Run& run, const std::string& target) {
  const Bytes name = run.dataset.single_file;
  if (name == kManifestName || name.ends_with(kSidecarSuffix) || is_manifest(target))
    return open_directly(run, target);
  Manifests manifests = find_main_manifest(run, "");
  if (!manifests.empty() && manifests.front().prefix.empty()) return manifests;
  run.dataset.list({}, {}, run.runtime.io);
  add_nested_manifests(run, manifests);
  if (manifests.empty())
    run.findings.add({Cause::kNoManifest, run.dataset.default_manifest(), "No such file or directory"});
  return manifests;
}

// Each manifest's files are in order, so only those of several have to be sorted.
void for_each_file(const Manifests& manifests,
                   const std::function<void(const Manifest&, const manifest::Entry&, std::string)>& on_file) {
  if (manifests.size() <= 1) return manifests.for_each_entry(on_file);
  std::map<std::string, verify::Item> files;
  manifests.for_each_entry([&](const Manifest& manifest, const manifest::Entry& entry, std::string path) {
    files.try_emplace(std::move(path), verify::Item{nullptr, &entry, &manifest});
  });
  for (const auto& [path, item] : files) on_file(*item.manifest, *item.expected, path);
}

void list(Run& run, const std::string& target, const ListOptions& options, const OnItem& on_item) {
  const Manifests manifests = manifests_to_list(run, target);
  size_t files = 0;
  manifests.for_each_entry([&](const Manifest&, const manifest::Entry&, const std::string&) { ++files; });
  for_each_file(
      manifests, [&](const Manifest& manifest, const manifest::Entry& file, const std::string& path) {
        const bool database = file.database() != nullptr;
        if (!database) on_item({to_hex(view(file.digest)), path});
        if (!file.container || (!database && !options.records)) return;
        if (file.container->opaque)
          return run.findings.add(finding_with(Cause::kPagesOnly, path, {Reason::kNoRecordsListed}));
        const Bytes shown = database && files == 1 ? Bytes() : path;
        consult(run, manifest.path, [&] { list_records(*manifest.reader, *file.container, shown, on_item); });
      });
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
