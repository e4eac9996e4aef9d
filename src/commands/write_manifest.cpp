#include "commands/write_manifest.hpp"

#include <algorithm>
#include <filesystem>

#include "commands/frame.hpp"
#include "commands/validation.hpp"
#include "core/io/path.hpp"
#include "formats/manifest/signature.hpp"
#include "integrity/verify/describe.hpp"
#include "integrity/verify/download.hpp"
#include "meaning/content/contents.hpp"
#include "operations/jobs/cache.hpp"
#include "operations/versions/update.hpp"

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
                   "purpose, add --update, or --overwrite to start afresh.");
}

std::vector<std::string> sorted_set(std::vector<std::string> texts) {
  std::sort(texts.begin(), texts.end());
  texts.erase(std::unique(texts.begin(), texts.end()), texts.end());
  return texts;
}

manifest::Demands demands_made_by(const Options& options) {
  return {.decode = options.decodes(),
          .strict = options.strict,
          .no_leaks = options.no_leaks,
          .classes = options.classes,
          .shape = options.shape,
          .description = !options.description.empty()};
}

// A number of classes or a shape that the user gives now takes the place of the earlier one.
void add_demands(Options& options, const manifest::Demands& earlier) {
  if (earlier.description && options.description.empty())
    throw UsageError(
        "the manifest was made with --description. Give that again, or start afresh with --overwrite");
  options.decode = options.decode || earlier.decode;
  options.strict = options.strict || earlier.strict;
  options.no_leaks = options.no_leaks || earlier.no_leaks;
  if (!options.classes) options.classes = earlier.classes;
  if (!options.shape) options.shape = earlier.shape;
}

void note_by_products(Run& run) {
  Finding finding{Cause::kByProducts};
  for (std::string& name : run.dataset.by_products.names()) add_example(finding, std::move(name));
  if (finding.count) run.findings.add(finding);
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

// The new manifest will overrule a download's own hashes. An edit that the old one took in stays accepted.
void hold_to_download(Run& run, const manifest::Contents& contents,
                      const std::optional<versions::Update>& update) {
  const std::optional<Manifest> download = find_hub_download(run);
  if (!download) return;
  const auto is_included = [&](const std::string& path) { return !io::matches_any(contents.excludes, path); };
  verify::report_flaws_of_download(run, *download, is_included);
  verify::compare_with_download(run, *download, contents.files, [&](const std::string& path) {
    return is_included(path) && (!update || update->has_changed(path, contents));
  });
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

versions::Stamps stamps_of(const Run& run, const verify::Covered& covered, const Options& options,
                           std::chrono::system_clock::time_point read_from) {
  const io::Listing& listing = run.dataset.listing;
  versions::Stamps stamps{versions::demands_of(options), {}};
  stamps.files.reserve(listing.files.size());
  for (const File& file : listing.files)
    stamps.files.push_back(versions::FileStamp::of(file.stamp, read_from));
  for (const Account& account : covered.accounts) {
    if (account.samples)
      stamps.files.at(static_cast<size_t>(listing.find(account.path) - listing.files.data())).samples =
          *account.samples;
  }
  return stamps;
}

// Checks a listed dataset, and works out its manifest.
manifest::Contents check_and_describe(Run& run, Draft& draft, const ManifestOptions& options,
                                      manifest::Writer& writer, verify::Selection selection,
                                      verify::Earlier* earlier) {
  content::Decoding decoding(options);
  decoding.must_find_samples = earlier == nullptr;
  selection.earlier = earlier;
  selection.decodes = decoding.asked;
  const verify::Inventory inventory = verify::take_inventory(run, {}, selection);
  verify::Covered& covered = draft.covered = inventory.covered();
  draft.report.coverage.hash = "sha256";
  draft.decodes = decoding.asked;

  content::Contents judge(run, decoding, inventory, {.earlier = earlier});
  judge.prepare();
  verify::Surveyed surveyed = verify::survey(run, inventory, judge);
  auto [contents, described, passed] = verify::describe(run, inventory, surveyed, judge, &writer, earlier);
  covered += described;
  judge.conclude(covered);

  passed.insert(covered.phases.begin(), covered.phases.end());
  contents.phases = verify::Covered{passed}.phase_names();
  contents.excludes = sorted_set(options.exclude);
  contents.includes = sorted_set(options.include);
  contents.ignored = sorted_set(options.ignore);
  std::erase_if(contents.ignored, [](const std::string& code) {
    const std::optional<Cause> cause = some_cause_of(code);
    return cause && has_trait(*cause, trait::kForOneRun);
  });
  return std::move(contents);
}

// `options` are those that the run's findings go by. `changed` is null unless the caller has itself changed
// those files. It then answers for what they hold, and the old manifest's demands are only handed on.
void write(Run& run, Draft& draft, ManifestOptions& options, const std::set<std::string>* changed) {
  Report& report = draft.report;
  const std::string output = options.output.empty() ? run.dataset.default_manifest() : options.output;
  refuse_to_destroy(output, run.dataset, options.overwrite || options.update);
  // Before the reading, so that an unwritable place is known at once.
  manifest::Writer writer(output);

  std::optional<versions::Update> update;
  if (options.update) {
    update.emplace(run, output).inherit(options);
    if (changed == nullptr) add_demands(options, update->demands());
    report.coverage.ignored = options.ignore;
    if (!run.findings.clean()) return draft.abandon();
    jobs::Cache::prepare(run);
  }
  run.dataset.list(options.exclude, {output}, run.runtime.io);
  run.dataset.take_in([&](Bytes path) { return io::matches_any(options.include, path); });
  const auto read_from = std::chrono::system_clock::now();
  verify::Earlier* earlier = nullptr;
  if (update) earlier = changed != nullptr ? update->keep_all_but(*changed) : update->keep_untouched(options);
  if (earlier != nullptr && !earlier->keeps_any()) earlier = nullptr;
  note_by_products(run);

  manifest::Contents contents =
      check_and_describe(run, draft, options, writer, {.is_for_clean = changed != nullptr}, earlier);
  contents.demands = update && changed != nullptr ? update->demands() : demands_made_by(options);
  if (run.findings.clean() && update) update->report_unexplained(contents);
  if (run.findings.clean() && changed == nullptr) {
    if (update) update->report_great_loss(contents);
    hold_to_download(run, contents, update);
  }
  if (run.findings.clean()) warn_of_overruled_manifests(run, contents);
  if (!run.findings.clean()) {
    for (DatabaseSummary& database : draft.covered.databases) database.page_digest.reset();
    return;
  }

  const hash::Xxh128 checksum = writer.finish(contents);
  const std::string id = hash::labelled(std::exchange(contents, {}).dataset_id);
  std::optional<Changes> changes;
  if (update) changes = update->compare_with(writer.temporary_name(), options.on_change);
  versions::Stamps stamps = stamps_of(run, draft.covered, options, read_from);
  if (update) update->restore_kept(stamps);
  if (run.runtime.io.monitor.cancel) throw Cancelled();
  if (!publish(run, writer, checksum, output, options.sign)) return;

  if (update) update->forget_old_stamps();
  stamps.remember(run.dataset, checksum);
  report.coverage.manifest = true;
  report.dataset_id = id;
  report.manifest_written = output;
  report.changes = std::move(changes);
}

}  // namespace

bool write_manifest_held_to(Run& run, const Manifest& hashes, const std::vector<std::string>& ignore) {
  ManifestOptions options;
  options.ignore = ignore;
  manifest::Writer writer(run.dataset.default_manifest());
  run.dataset.list({}, {}, run.runtime.io);
  Draft draft;
  manifest::Contents contents = check_and_describe(run, draft, options, writer, {}, nullptr);
  if (!run.findings.clean()) {
    run.findings.add({Cause::kFaultsAtSource});
    return false;
  }
  // A file may have been written to since it was found to match.
  verify::compare_with_download(run, hashes, contents.files, std::not_fn(is_by_product));
  if (!run.findings.clean()) return false;

  std::set<Bytes> met;
  for (const Finding& finding : run.findings.shown()) met.insert(code(finding.cause));
  std::erase_if(contents.ignored, [&](const std::string& each) { return !met.contains(each); });
  writer.finish(contents);
  writer.commit();
  return true;
}

Report renew_manifest(const std::string& dataset, ManifestOptions options,
                      const std::set<std::string>& changed) {
  options.update = true;
  return run_command(dataset, options, [&](Run& run, Draft& draft) { write(run, draft, options, &changed); });
}

}  // namespace commands

Report write_manifest(const std::string& dataset, const ManifestOptions& options) {
  if (std::count(options.ignore.begin(), options.ignore.end(), code(Cause::kReadError)) != 0) {
    throw UsageError(
        "a manifest cannot describe what could not be read: use --exclude, not --ignore read-error");
  }
  commands::require_readable("--sign", options.sign);
  commands::require_local("manifest", dataset);
  ManifestOptions in_force = options;
  return commands::run_command(dataset, in_force, [&](Run& run, commands::Draft& draft) {
    commands::write(run, draft, in_force, nullptr);
  });
}

}  // namespace dsverify
