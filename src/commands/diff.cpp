#include "operations/versions/diff.hpp"

#include "commands/frame.hpp"
#include "dsverify/dsverify.hpp"
#include "integrity/remote/address.hpp"

namespace dsverify {
namespace commands {
namespace {

// Every block is held to its checksum, so that a damaged manifest is never called the same as a whole one.
Manifests open_version(Run& run) {
  Manifests manifests = manifests_named_by(run);
  for (const Manifest& manifest : manifests) {
    if (manifest.reader) consult(run, manifest.path, [&] { manifest.reader->read_all(); });
  }
  return manifests;
}

std::optional<std::string> id_of(const Manifests& manifests) {
  if (manifests.size() != 1) return std::nullopt;
  return hash::labelled(manifests.front().contents().dataset_id);
}

}  // namespace
}  // namespace commands

Report diff(const std::string& old_version, const std::string& new_version, const DiffOptions& options) {
  return commands::run_command(
      new_version, options,
      [&](Run& run, commands::Draft& draft) {
        Run old_run{run.runtime, run.findings, Dataset::reach(old_version, run.runtime.io)};
        const Manifests before = commands::open_version(old_run);
        const Manifests after = commands::open_version(run);
        if (!run.findings.clean()) return draft.abandon();

        Report& report = draft.report;
        consult(run, after.front().path, [&] {
          Changes& changes =
              report.changes.emplace(versions::compare(run.runtime, before, after, options.on_change));
          changes.old_version = remote::without_secrets(old_version);
          changes.old_dataset_id = commands::id_of(before);
        });
        report.dataset_id = commands::id_of(after);
        report.coverage.manifest = true;
      },
      Dataset::reach);
}

}  // namespace dsverify
