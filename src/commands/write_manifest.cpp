#include <algorithm>
#include <filesystem>

#include "commands/frame.hpp"
#include "commands/validation.hpp"
#include "content/contents.hpp"
#include "manifest/signature.hpp"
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

// It is signed first, so that a key which fails leaves the old manifest. Says whether it was written.
bool publish(Run& run, manifest::Writer& writer, const hash::Xxh128& checksum, const std::string& output,
             const std::string& key) {
  if (key.empty()) {
    const bool outdates_signature = io::Stamp::of(signature_of(output)) &&
                                    open_manifest(output, {}, run.runtime.io.tmp_dir).checksum != checksum;
    writer.commit();
    if (outdates_signature) run.findings.add({Cause::kSignatureOutdated});
    return true;
  }
  io::AtomicFile signature(signature_of(output));
  try {
    signature.append(manifest::sign(writer.temporary_name(), key, run.runtime.io.tmp_dir));
  } catch (const manifest::SshKeygenFailed& error) {
    run.findings.add({Cause::kCannotSign, "", error.what()});
    return false;
  }
  writer.commit();
  signature.commit();
  return true;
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
  const hash::Xxh128 checksum = writer.finish(contents);
  if (!publish(run, writer, checksum, output, options.sign)) return;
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
  commands::require_readable("--sign", options.sign);
  return commands::run_command(
      dataset, options, [&](Run& run, commands::Draft& draft) { commands::write(run, draft, options); });
}

}  // namespace dsverify
