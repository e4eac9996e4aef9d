#include "operations/recover/transfer/sync.hpp"

#include <algorithm>

#include "commands/frame.hpp"
#include "commands/hashed_version.hpp"
#include "commands/job.hpp"
#include "commands/validation.hpp"
#include "integrity/remote/address.hpp"

namespace dsverify {
namespace commands {
namespace {

using recover::When;

struct Synced {
  Report report;
  bool was_read = true;
  std::string place{};  // of the dataset, which for a file may be inside the folder that was named
};

CheckOptions pins_of(const SyncOptions& options) {
  CheckOptions pins{options};
  pins.expect_id = options.expect_id;
  pins.expect_manifest = options.expect_manifest;
  pins.signers = options.signers;
  return pins;
}

Version version_at(Run& run, const Dataset& source, const SyncOptions& options, jobs::DatasetLock& lock,
                   SyncSummary& summary) {
  const Opening opening{.pin = expected_manifest(pins_of(options)), .signers = options.signers};
  const bool has_manifest = source.located || !options.manifest.empty() || opening.is_pinned();
  if (source.remote && source.remote->publishes_hashes() && !has_manifest)
    return version_by_hashes(run, source, options, lock, summary);
  return {recover::find_version(run, source, options.manifest, opening)};
}

// Says whether it is the version that was asked for.
bool name_version(Run& run, const Manifests& version, const std::string& pinned_id, Report& report) {
  const Manifest& main = version.front();
  report.coverage.manifest = true;
  report.coverage.hash = "sha256";
  // Hashes give no id, which only the files themselves can.
  if (!main.reader) return true;
  if (main.scope.path == run.dataset.single_file)
    report.dataset_id = hash::labelled(main.contents().dataset_id);
  if (!main.signer.empty()) report.signed_by = main.signer;
  return pinned_id.empty() || hold_to_id(run, report.dataset_id.value_or("none"), pinned_id);
}

Synced sync_dataset(const std::string& source, const std::string& dataset, const SyncOptions& options,
                    When when, jobs::DatasetLock& lock) {
  const CheckOptions pins = pins_of(options);
  validate(pins);
  for (const Cause cause :
       {Cause::kUnrepaired, Cause::kRepairRefused, Cause::kRepairStopped, Cause::kNotAsWritten}) {
    if (std::count(options.ignore.begin(), options.ignore.end(), code(cause)) != 0)
      throw UsageError("a sync cannot --ignore " + std::string(code(cause)) +
                       ", which would leave a mix of two versions");
  }
  if (remote::Address::parse(dataset))
    throw UsageError("the dataset has to be on this machine. If its name has a colon, start it with ./");
  Synced synced;
  // The connection to the source uses it, and outlasts the frame.
  Monitor own_monitor;
  Options monitored = options;
  if (monitored.monitor == nullptr) monitored.monitor = &own_monitor;
  std::vector<Dataset> sources;
  const auto locate = [&](const std::string& path, io::Context& context) {
    return recover::destination_for(sources.emplace_back(Dataset::reach(source, context)), path);
  };
  const auto body = [&](Run& run, Draft& draft) {
    SyncSummary& summary =
        draft.report.sync.emplace(SyncSummary{remote::without_secrets(source), options.dry_run});
    synced.place = run.dataset.on_disk(run.dataset.single_file);
    try {
      const auto [version, fetched] = version_at(run, sources.front(), options, lock, summary);
      if (version.empty() || !name_version(run, version, expected_id(pins), draft.report))
        return draft.abandon();
      const std::optional<verify::Covered> covered = recover::sync(
          run, {sources, version, when, options.discard, fetched ? &*fetched : nullptr}, lock, draft.report);
      synced.was_read = covered.has_value();
      draft.covered = covered.value_or(verify::Covered());
    } catch (const io::Error& error) {
      if (error.access() != io::Error::Access::kWrite) throw;
      run.findings.add({Cause::kRepairStopped, "", error.path() + ": " + error.code().message()});
    }
  };
  synced.report = run_command(dataset, monitored, body, locate);
  return synced;
}

// The sync that comes before a check with these options. What only warns is left to that check.
SyncOptions sync_options_for(const CheckOptions& check) {
  SyncOptions options;
  options.threads = check.threads;
  options.ignore = check.ignore;
  options.tmp_dir = check.tmp_dir;
  options.sha256_kernel = check.sha256_kernel;
  options.monitor = check.monitor;
  options.manifest = check.manifest;
  options.expect_id = check.expect_id;
  options.expect_manifest = check.expect_manifest;
  options.signers = check.signers;
  options.discard = check.discard;
  return options;
}

// The notes that a check cannot make, since it does not know what the sync did.
void add_notes_of_sync(const Report& synced, Report& report) {
  std::copy_if(synced.findings.begin(), synced.findings.end(), std::back_inserter(report.findings),
               [](const Finding& finding) {
                 return finding.cause == Cause::kReplaced || finding.cause == Cause::kLeftOut ||
                        finding.cause == Cause::kByProducts;
               });
}

}  // namespace

Report stage_under_lock(const std::string& source, const std::string& dataset, const CheckOptions& options,
                        jobs::DatasetLock& lock) {
  validate(options);
  if (options.no_manifest) throw UsageError("--from and --no-manifest exclude each other");
  const SyncOptions syncing = sync_options_for(options);
  // By then the dataset has that manifest as its own.
  CheckOptions checking = options;
  checking.manifest.clear();
  checking.on_truncation = {};

  Synced synced = sync_dataset(source, dataset, syncing, When::kIfAnother, lock);
  std::optional<Report> checked;
  if (synced.report.verdict == Verdict::kOk && !synced.was_read) {
    CheckOptions trying = checking;
    trying.on_bad_item = {};
    checked = check(synced.place, trying);
    if (checked->verdict != Verdict::kOk) {
      checked.reset();
      synced = sync_dataset(source, dataset, syncing, When::kAlways, lock);
    }
  }
  if (synced.report.verdict != Verdict::kOk) return synced.report;
  lock.become(jobs::DatasetLock::Role::kChecker, options.monitor);
  Report report = checked ? std::move(*checked) : check(synced.place, checking);
  report.sync = synced.report.sync;
  report.seconds += synced.report.seconds;
  add_notes_of_sync(synced.report, report);
  if (report.verdict == Verdict::kOk && report.dataset_id != synced.report.dataset_id) {
    report.findings.insert(report.findings.begin(),
                           Finding{.cause = Cause::kChanged, .severity = Severity::kUnverified});
    report.verdict = Verdict::kUnverified;
  }
  return report;
}

}  // namespace commands

Report sync(const std::string& source, const std::string& dataset, const SyncOptions& options) {
  jobs::DatasetLock lock;
  return commands::sync_dataset(source, dataset, options, recover::When::kAlways, lock).report;
}

Report stage(const std::string& source, const std::string& dataset, const CheckOptions& options) {
  jobs::DatasetLock lock;
  return commands::stage_under_lock(source, dataset, options, lock);
}

}  // namespace dsverify
