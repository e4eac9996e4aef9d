#include "dataset/manifests.hpp"
#include "io/path.hpp"

namespace dsverify {
namespace verify {
namespace {

using OnItem = std::function<void(const ListedItem&)>;

void list_records(const manifest::Reader& reader, const manifest::Database& database, Bytes path,
                  const OnItem& on_item) {
  for (const manifest::Tree& tree : reader.trees(database)) {
    for (manifest::RecordReader records(reader, tree); !records.done(); records.next()) {
      on_item({to_hex(records.digest()), path, tree.name, records.key()});
    }
  }
}

// A manifest named directly is listed whole. If it is of a single file, that file is named after it.
Manifests open_directly(Operation& operation, const std::string& target) {
  Manifests manifests;
  consult(operation, target, [&] {
    Manifest manifest{target, std::make_unique<manifest::Reader>(target)};
    manifest.one_file = manifest.contents().single_file();
    const Bytes name = io::name_of(target);
    if (manifest.one_file) manifest.scope = name.substr(0, name.rfind(kSidecarSuffix));
    manifests.push_back(std::move(manifest));
  });
  return manifests;
}

Manifests find_manifests(Operation& operation, const std::string& target) {
  const Bytes name = operation.dataset.single_file;
  if (name == kManifestName || name.ends_with(kSidecarSuffix) || is_manifest(target))
    return open_directly(operation, target);
  Manifests manifests = find_main_manifest(operation, "");
  if (!manifests.empty()) return manifests;
  operation.dataset.list({}, {}, operation.io);
  add_nested_manifests(operation, manifests);
  if (manifests.empty())
    operation.findings.add(
        {Cause::kNoManifest, operation.dataset.default_manifest(), "No such file or directory"});
  return manifests;
}

void list(Operation& operation, const std::string& target, const OnItem& on_item) {
  const Manifests manifests = find_manifests(operation, target);
  std::map<std::string, std::pair<const Manifest*, const manifest::Entry*>> files;
  for (const Manifest& manifest : manifests) {
    for (const manifest::Entry& file : manifest.contents().files) {
      if (const auto path = manifest.to_dataset(file.path)) files.try_emplace(*path, &manifest, &file);
    }
  }
  for (const auto& listed : files) {
    const Manifest* manifest = listed.second.first;
    const manifest::Entry* file = listed.second.second;
    if (!file->database) {
      on_item({to_hex(view(file->digest)), listed.first});
    } else if (file->database->opaque) {
      operation.findings.add(finding_with(Cause::kPagesOnly, listed.first, {Reason::kNoRecordsListed}));
    } else {
      const Bytes path = files.size() == 1 ? Bytes() : listed.first;
      consult(operation, manifest->path,
              [&] { list_records(*manifest->reader, *file->database, path, on_item); });
    }
  }
}

}  // namespace
}  // namespace verify

Report list(const std::string& target, const std::function<void(const ListedItem&)>& on_item) {
  return verify::Operation::run(
      target, {}, [&](verify::Operation& operation) { verify::list(operation, target, on_item); });
}

}  // namespace dsverify
