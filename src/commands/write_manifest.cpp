#include <algorithm>
#include <filesystem>

#include "commands/frame.hpp"
#include "content/contents.hpp"
#include "verify/describe.hpp"

namespace dsverify {
namespace commands {
namespace {

void refuse_to_destroy(const std::string& output, const Dataset& dataset, bool overwrite) {
  const std::optional<io::Stamp> existing = io::Stamp::of(output);
  if (!existing) return;
  std::error_code ignored;
  const bool replaceable =
      std::filesystem::is_regular_file(output, ignored) &&
      (existing->size == 0 || output == dataset.default_manifest() || is_manifest(output));
  if (!replaceable)
    throw UsageError(printable(output) + " exists and is not a manifest, so it will not be replaced");
  if (overwrite) return;
  throw UsageError(printable(output) +
                   " already exists. To verify a copy, use `dsverify check`. If the data has changed on "
                   "purpose, add --overwrite.");
}

std::vector<std::string> sorted_set(std::vector<std::string> texts) {
  std::sort(texts.begin(), texts.end());
  texts.erase(std::unique(texts.begin(), texts.end()), texts.end());
  return texts;
}

// The new manifest would take for right whatever has changed since those inside or above the dataset were
// made.
void warn_of_overruled_manifests(Run& run, manifest::Contents& contents) {
  Manifests manifests;
  Manifest outermost{run.dataset.default_manifest()};
  outermost.list.contents = std::move(contents);
  manifests.add(std::move(outermost));
  add_nested_manifests(run, manifests);
  if (run.dataset.single_file.empty()) warn_if_above_disagrees(run, manifests.front());
  contents = std::move(std::move(manifests).release().front().list.contents);
}

void write(Run& run, Draft& draft, const ManifestOptions& options) {
  const std::string output = options.output.empty() ? run.dataset.default_manifest() : options.output;
  refuse_to_destroy(output, run.dataset, options.overwrite);
  // Before the reading, so that an unwritable place is known at once.
  manifest::Writer writer(output);

  run.dataset.list(options.exclude, {output}, run.runtime.io);
  content::Decoding decoding(options);
  const verify::Inventory inventory = verify::take_inventory(run, {}, {.decodes_unlisted = decoding.asked});
  verify::Covered& covered = draft.covered = inventory.covered();
  Report& report = draft.report;
  report.coverage.hash = "sha256";
  content::Contents judge(run, decoding, inventory, {});
  draft.decodes = decoding.asked;
  judge.prepare();
  verify::Surveyed surveyed = verify::survey(run, inventory, judge);
  auto [contents, described] = verify::describe(run, inventory, surveyed, judge, &writer);
  covered += described;
  judge.conclude(covered);
  contents.excludes = sorted_set(options.exclude);
  if (run.findings.clean()) warn_of_overruled_manifests(run, contents);
  if (!run.findings.clean()) {
    for (DatabaseSummary& database : covered.databases) database.page_digest.reset();
    return;
  }

  contents.ignored = sorted_set(options.ignore);
  contents.phases = covered.phase_names();
  if (run.runtime.io.monitor.cancel) throw Cancelled();
  writer.commit(contents);
  report.coverage.manifest = true;
  report.dataset_id = hash::labelled(contents.dataset_id);
  report.manifest_written = output;
}

}  // namespace
}  // namespace commands

Report write_manifest(const std::string& dataset, const ManifestOptions& options) {
  if (std::count(options.ignore.begin(), options.ignore.end(), code(Cause::kReadError)) != 0) {
    throw UsageError(
        "a manifest cannot describe what could not be read: use --exclude, not --ignore read-error");
  }
  return commands::run_command(
      dataset, options, [&](Run& run, commands::Draft& draft) { commands::write(run, draft, options); });
}

}  // namespace dsverify
