// clean is several commands in a row: a check against the manifests, one that decodes, the changes, an update
// of the manifests, and a last check.
#include <unistd.h>

#include "commands/frame.hpp"
#include "commands/inspect.hpp"
#include "commands/validation.hpp"
#include "commands/write_manifest.hpp"
#include "core/io/path.hpp"
#include "integrity/dataset/manifests.hpp"
#include "operations/jobs/dataset_lock.hpp"
#include "operations/recover/edit/plan.hpp"

namespace dsverify {
namespace commands {
namespace {

using recover::CleanChanges;

class Cleaning {
 public:
  Cleaning(const std::string& dataset, const CleanOptions& options)
      : dataset_(dataset), options_(options), summary_{options.dry_run, options.quarantine} {
    plain_.threads = options.threads;
    plain_.direct = options.direct;
    plain_.tmp_dir = options.tmp_dir;
    plain_.sha256_kernel = options.sha256_kernel;
    plain_.monitor = options.monitor;
  }

  Report run() {
    const auto start = std::chrono::steady_clock::now();
    Report report = clean();
    for (Finding& finding : report.findings) {
      if (finding.cause == Cause::kCannotWrite) finding.cause = Cause::kCleanStopped;
    }
    if (report.verdict != Verdict::kDamaged || !summary_.steps.empty()) {
      for (const Finding& remark : remarks_) {
        if (std::count(report.findings.begin(), report.findings.end(), remark) == 0)
          report.findings.push_back(remark);
      }
    }
    report.clean = std::move(summary_);
    report.coverage.bytes_read = bytes_read_;
    report.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    return report;
  }

 private:
  static bool passed(const Report& report) { return report.verdict == Verdict::kOk; }

  Report counted(Report report) {
    bytes_read_ += report.coverage.bytes_read;
    return report;
  }

  Report clean() {
    Report report = counted(run_command(dataset_, plain_, [&](Run& run, Draft&) { take_hold(run); }));
    if (passed(report) && journal_) report = finish_changes();
    if (!passed(report)) return report;
    for (const std::string& part : governed_parts_) {
      report = compare_with_manifest(part);
      if (!passed(report)) return report;
    }

    report = examine(options_.dry_run ? Then::kShow : Then::kBegin);
    if (!journal_) return report;
    keep_remarks(report);
    report = finish_changes();
    return passed(report) ? examine(Then::kNothing) : report;
  }

  // Locks the dataset, and finds an unfinished clean and the manifests.
  void take_hold(Run& run) {
    lock_ = jobs::DatasetLock(run.dataset);
    if (!options_.dry_run) lock_.become(jobs::DatasetLock::Role::kWriter, options_.monitor);
    const recover::Quarantine quarantine(run.dataset, options_.quarantine);
    summary_.folder = run.dataset.root;
    journal_ = CleanChanges::find(run.dataset);
    // A quarantine may have been moved or deleted since.
    if (journal_ && !io::Stamp::of(journal_->quarantine)) journal_->quarantine = quarantine.folder();
    // Once the originals are all back, its plan may no longer fit, and there is nothing to finish.
    if (journal_ && !options_.dry_run &&
        journal_->is_undone(run.dataset, recover::Quarantine(run.dataset, journal_->quarantine)))
      std::exchange(journal_, std::nullopt)->end(run.dataset);
    if (journal_ && journal_->quarantine != quarantine.folder())
      throw UsageError("an earlier clean was interrupted. Finish it with its own --quarantine, " +
                       printable(journal_->quarantine));
    if (journal_ && options_.dry_run) run.findings.add({Cause::kCleanUnfinished});

    const Manifests manifests = find_manifests(run);
    for (const auto& [work, cause] :
         {std::pair{Work::kSync, Cause::kSyncUnfinished}, {Work::kUndo, Cause::kUndoUnfinished}}) {
      if (const std::optional<std::string> folder = run.dataset.unfinished(work))
        run.findings.add_for_files({cause, *folder}, {});
    }
    for (const Manifest& manifest : manifests) {
      if (!manifest.prefix.empty())
        throw UsageError("its manifest, " + printable(manifest.path) +
                         ", is of a folder above. Clean that folder, so that the manifest can be updated.");
      governed_parts_.push_back(manifest.scope.path == run.dataset.single_file
                                    ? dataset_
                                    : run.dataset.on_disk(manifest.scope.path));
      // The source was let off bad samples so that it could have a manifest, and not so that they would stay.
      std::copy_if(manifest.contents().ignored.begin(), manifest.contents().ignored.end(),
                   std::back_inserter(let_off_), [](const std::string& code) {
                     return can_be_ignored(code) && !is_code_of_bad_sample(code);
                   });
    }
    if (manifests.empty() && !options_.sign.empty()) throw UsageError("there is no manifest to --sign");
    if (manifests.empty() && find_hub_download(run)) governed_parts_.push_back(dataset_);
  }

  static Manifests find_manifests(Run& run) {
    Manifests manifests = find_main_manifest(run, "");
    list_dataset(run, manifests, "");
    add_nested_manifests(run, manifests);
    return manifests;
  }

  Report compare_with_manifest(const std::string& part) {
    CheckOptions comparing{plain_};
    comparing.ignore = options_.ignore;
    Report report = counted(check(part, comparing));
    if (report.verdict == Verdict::kDamaged)
      report.findings.insert(report.findings.begin(), Finding{Cause::kUnlikeManifest});
    return report;
  }

  enum class Then { kShow, kBegin, kNothing };

  // Decodes the dataset on its own, and plans what to do.
  Report examine(Then then) {
    Options decoding = options_;
    decoding.decode = true;
    decoding.ignore.insert(decoding.ignore.end(), let_off_.begin(), let_off_.end());
    // The caller hears of the items that were bad at first.
    if (!decoding.on_bad_item || then == Then::kNothing) decoding.on_bad_item = [](const BadItem&) {};
    return counted(run_command(dataset_, decoding, [&](Run& run, Draft& draft) {
      const Manifests manifests = find_manifests(run);
      io::Listing& listing = run.dataset.listing;
      listing.excluded +=
          std::erase_if(listing.files, [&](const File& file) { return manifests.exclude(file.path.text()); });
      draft.report.coverage.manifest = !manifests.empty();
      if (manifests.size() == 1)
        draft.report.dataset_id = hash::labelled(manifests.front().contents().dataset_id);

      content::Decoding loading(decoding);
      decode_on_its_own(run, draft, loading, [&](content::Contents& contents) {
        const recover::Quarantine quarantine(run.dataset, options_.quarantine);
        const std::vector<recover::PlannedStep> plan = recover::plan_clean(
            run, contents.structure(), contents.leaked(), draft.covered, quarantine, options_.description);
        if (then == Then::kBegin && !plan.empty()) journal_ = CleanChanges::begin(run, plan, quarantine);
        for (size_t i = 0; then == Then::kShow && i < plan.size(); ++i)
          summary_.steps.push_back(plan[i].step);
      });
    }));
  }

  Report finish_changes() {
    const CleanChanges journal = *std::exchange(journal_, std::nullopt);
    const auto in_dataset = [&](const std::function<void(Run&, recover::Quarantine&)>& work) {
      return counted(run_command(dataset_, plain_, [&](Run& run, Draft&) {
        recover::Quarantine quarantine(run.dataset, options_.quarantine);
        work(run, quarantine);
      }));
    };
    Dataset located;
    Report report = in_dataset([&](Run& run, recover::Quarantine& quarantine) {
      journal.carry_out(run, quarantine);
      located = run.dataset.unlisted();
    });
    if (!passed(report)) return report;
    summary_.steps.insert(summary_.steps.end(), journal.steps.begin(), journal.steps.end());

    std::set<std::string> paths;
    for (const CleanSummary::Step& step : journal.steps) paths.insert(step.path);
    for (const std::string& manifest : journal.manifests) {
      Report renewal = counted(renew(located, manifest, paths));
      // What could not be written may be written next time, but damage would stay.
      if (renewal.verdict == Verdict::kUnverified) return renewal;
      if (passed(renewal)) summary_.steps.push_back({.path = manifest, .rewritten = true});
      keep_remarks(renewal);
      if (passed(report)) report = std::move(renewal);
    }
    Report ending = in_dataset([&](Run& run, recover::Quarantine& quarantine) {
      const Dataset& dataset = run.dataset;
      std::vector<std::string> written = journal.manifests;
      for (const std::string& manifest : journal.manifests) {
        if (options_.sign.empty()) ::unlink(dataset.on_disk(signature_of(manifest)).c_str());
        written.push_back(signature_of(manifest));
      }
      quarantine.note_written(written);
      journal.end(dataset);
    });
    return passed(report) ? ending : report;
  }

  Report renew(const Dataset& dataset, const std::string& manifest,
               const std::set<std::string>& paths) const {
    const Domain part = Domain::described_by(manifest);
    std::set<std::string> changed;
    for (auto path = paths.lower_bound(part.path); path != paths.end() && path->starts_with(part.path);
         ++path) {
      if (part.contains(*path))
        changed.emplace(part.one_file ? io::name_of(*path) : io::relative_to(part.path, *path).value_or(""));
    }
    ManifestOptions renewing{plain_};
    renewing.sign = options_.sign;
    return renew_manifest(dataset.on_disk(part.path), renewing, changed);
  }

  // Only the earlier steps know that an index or a signature is outdated, so the last check cannot say so.
  void keep_remarks(const Report& report) {
    std::copy_if(report.findings.begin(), report.findings.end(), std::back_inserter(remarks_),
                 [](const Finding& finding) {
                   return code(finding.cause) == code(Cause::kIndexOutdated) ||
                          finding.cause == Cause::kSignatureOutdated;
                 });
  }

  const std::string& dataset_;
  const CleanOptions& options_;
  Options plain_;
  jobs::DatasetLock lock_;
  std::optional<CleanChanges> journal_;  // of changes that are begun
  std::vector<std::string> governed_parts_;
  std::vector<std::string> let_off_;
  CleanSummary summary_;
  std::vector<Finding> remarks_;
  uint64_t bytes_read_ = 0;
};

}  // namespace
}  // namespace commands

Report clean(const std::string& dataset, const CleanOptions& options) {
  if (options.quarantine.empty())
    throw UsageError("clean needs a folder for the originals: --quarantine DIR");
  commands::validate_common(options);
  commands::require_local("clean", dataset);
  commands::require_readable("--sign", options.sign);
  return commands::Cleaning(dataset, options).run();
}

}  // namespace dsverify
