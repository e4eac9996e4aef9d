#include "io/path.hpp"
#include "verify/sources.hpp"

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
Sources open_directly(Operation& operation, const std::string& target) {
  Sources sources;
  consult(operation, target, [&] {
    Source source{target, std::make_unique<manifest::Reader>(target)};
    source.one_file = source.contents().single_file();
    const Bytes name = io::name_of(target);
    if (source.one_file) source.scope = name.substr(0, name.rfind(kSidecarSuffix));
    sources.push_back(std::move(source));
  });
  return sources;
}

Sources find_sources(Operation& operation, const std::string& target) {
  const Bytes name = operation.dataset.single_file;
  if (name == kManifestName || name.ends_with(kSidecarSuffix) || is_manifest(target))
    return open_directly(operation, target);
  Sources sources = find_main_source(operation, "");
  if (!sources.empty()) return sources;
  operation.dataset.list({}, {}, operation.io);
  add_nested_sources(operation, sources);
  if (sources.empty())
    operation.findings.add(
        {Cause::kNoManifest, operation.dataset.default_manifest(), "No such file or directory"});
  return sources;
}

void list(Operation& operation, const std::string& target, const OnItem& on_item) {
  const Sources sources = find_sources(operation, target);
  std::map<std::string, std::pair<const Source*, const manifest::Entry*>> files;
  for (const Source& source : sources) {
    for (const manifest::Entry& file : source.contents().files) {
      if (const auto path = source.to_dataset(file.path)) files.try_emplace(*path, &source, &file);
    }
  }
  for (const auto& listed : files) {
    const Source* source = listed.second.first;
    const manifest::Entry* file = listed.second.second;
    if (!file->database) {
      on_item({to_hex(view(file->digest)), listed.first});
    } else if (file->database->opaque) {
      operation.findings.add(finding_with(Cause::kPagesOnly, listed.first, {Reason::kNoRecordsListed}));
    } else {
      const Bytes path = files.size() == 1 ? Bytes() : listed.first;
      consult(operation, source->path,
              [&] { list_records(*source->reader, *file->database, path, on_item); });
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
