#include "commands/frame.hpp"
#include "core/io/path.hpp"
#include "integrity/dataset/manifests.hpp"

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

void list(Run& run, const ListOptions& options, const OnItem& on_item) {
  const Manifests manifests = manifests_named_by(run);
  size_t files = 0;
  manifests.for_each_entry([&](const Manifest&, const manifest::Entry&, const std::string&) { ++files; });
  manifests.for_each_entry_in_order(
      [&](const Manifest& manifest, const manifest::Entry& file, const std::string& path) {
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
      target, {}, [&](Run& run, commands::Draft&) { commands::list(run, options, on_item); }, Dataset::reach);
}

}  // namespace dsverify
