#include <algorithm>
#include <filesystem>

#include "verify/describe.hpp"

namespace dsverify {
namespace verify {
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

void write(Operation& operation, const ManifestOptions& options) {
  const std::string output = options.output.empty() ? operation.dataset.default_manifest() : options.output;
  refuse_to_destroy(output, operation.dataset, options.overwrite);
  // Before the reading, so that an unwritable place is known at once.
  manifest::Writer writer(output);

  operation.dataset.list(options.exclude, {output}, operation.io);
  Inventory inventory = take_inventory(operation, {}, {.decodes_unlisted = operation.decoding.asked});
  Databases databases = survey_databases(operation, inventory);
  manifest::Contents contents = describe_dataset(operation, inventory, databases, &writer);
  Report& report = operation.report;
  if (!operation.findings.clean()) {
    for (DatabaseSummary& database : report.databases) database.page_digest.reset();
    return;
  }
  contents.excludes = sorted_set(options.exclude);
  contents.ignored = sorted_set(options.ignore);
  contents.phases = operation.phases();
  if (operation.io.monitor.cancel) throw Cancelled();
  writer.commit(contents);
  report.coverage.manifest = true;
  report.dataset_id = hash::labelled(contents.dataset_id);
  report.manifest_written = output;
}

}  // namespace
}  // namespace verify

Report write_manifest(const std::string& dataset, const ManifestOptions& options) {
  if (std::count(options.ignore.begin(), options.ignore.end(), code(Cause::kReadError)) != 0) {
    throw UsageError(
        "a manifest cannot describe what could not be read: use --exclude, not --ignore read-error");
  }
  return verify::Operation::run(dataset, options,
                                [&](verify::Operation& operation) { verify::write(operation, options); });
}

}  // namespace dsverify
