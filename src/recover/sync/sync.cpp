#include "recover/sync/sync.hpp"

#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "io/atomic_file.hpp"
#include "io/folder_lock.hpp"
#include "io/folders.hpp"
#include "io/path.hpp"
#include "recover/destination.hpp"
#include "recover/manifests.hpp"
#include "recover/mender.hpp"
#include "recover/sync/obstacles.hpp"

namespace dsverify::recover {
namespace {

namespace fs = std::filesystem;

void require_apart(const Dataset& source, const Dataset& destination) {
  if (source.remote) return;
  const auto real = [](const Dataset& dataset) {
    std::error_code ignored;
    return fs::weakly_canonical(fs::absolute(dataset.on_disk(dataset.single_file), ignored), ignored) / "";
  };
  const std::string from = real(source);
  const std::string to = real(destination);
  if (from.starts_with(to) || to.starts_with(from))
    throw UsageError("the source and the dataset have to lie apart");
}

class Syncing {
 public:
  Syncing(Run& run, const std::vector<Dataset>& sources, const Manifests& version, SyncSummary& summary)
      : run_(run),
        sources_(sources),
        version_(version),
        summary_(summary),
        history_(run, version),
        is_same_version_(history_.ends_at(version)) {}

  bool is_same_version() const { return is_same_version_; }

  // Says whether nothing stands in the way.
  bool plan() {
    if (history_.stranger() && version_.front().scope.path.empty()) {
      run_.findings.add({Cause::kHoldsOtherDatasets, "", *history_.stranger()});
      return false;
    }
    list();
    rearrangement_.emplace(run_, history_, version_, targets_);
    uint64_t bytes_of_manifests = 0;
    for (const Manifest& manifest : version_)
      bytes_of_manifests += is_same_version_ ? 0 : manifest.reader->size();
    require_room(run_, targets_, *rearrangement_, bytes_of_manifests);
    require_replaceable_files(run_, history_, targets_, *rearrangement_);
    return run_.findings.count_of_faults() == faults_before_;
  }

  verify::Covered covered() const { return extent_of(targets_); }

  void carry_out() {
    if (!rearrangement_) return;
    summary_.files_moved = rearrangement_->moved();
    summary_.files_removed = rearrangement_->removed();
    if (summary_.dry_run) return pretend(*rearrangement_);
    if (!is_same_version_) history_.begin(version_, rearrangement_->large_files_to_write());
    copy_manifests(run_.dataset, version_);
    rearrangement_->carry_out();
    if (!rearrangement_->is_empty()) list();
    remove_broken_links();
    io::Listing aside;
    const std::vector<Target> lenders = rearrangement_->list_those_aside(aside);
    mend(lenders);
    if (run_.findings.count_of_faults() == faults_before_) finish();
  }

 private:
  void list() {
    targets_ = {};
    run_.dataset = run_.dataset.unlisted();
    list_if_present(run_, version_, "");
    targets_ = targets_of(run_.dataset, version_);
  }

  // Those that have the name of a file which is to be written.
  void remove_broken_links() const {
    for (const auto& [path, kind, error] : run_.dataset.listing.oddities) {
      if (kind == io::Listing::Oddity::Kind::kBrokenLink && version_.entry_of(path) != nullptr &&
          !lies_behind_link(run_.dataset, path))
        ::unlink(run_.dataset.on_disk(path).c_str());
    }
  }

  void pretend(const Rearrangement& rearrangement) {
    std::erase_if(targets_, [&](const Target& target) { return rearrangement.supplies(target.path()); });
    mend({});
    if (!is_same_version_ || summary_.files_written != 0) run_.findings.add({Cause::kSyncNeeded});
  }

  void mend(std::vector<Target> known) {
    const std::vector<Target> old =
        is_same_version_ ? std::vector<Target>() : Rearrangement::old_files(run_.dataset, history_);
    known.insert(known.end(), old.begin(), old.end());
    std::copy_if(targets_.begin(), targets_.end(), std::back_inserter(known),
                 [](const Target& target) { return target.file != nullptr; });
    Spares spares(run_, std::move(known));
    Supply supply(run_, sources_, &spares);
    if (summary_.dry_run) supply.only_count();
    Mender mender(
        run_, version_, supply,
        {.dry_run = summary_.dry_run, .changes_version = true, .if_lacking = Cause::kDamagedAtSource});
    const auto sum_up = [&] {
      summary_.files_written = mender.files();
      summary_.bytes_written = mender.bytes();
      summary_.bytes_fetched = supply.bytes_fetched();
    };
    try {
      mender.mend(targets_);
    } catch (...) {
      sum_up();
      throw;
    }
    sum_up();
  }

  // The journal goes last, once all the rest is on the drive.
  void finish() const {
    const Dataset& dataset = run_.dataset;
    for (const std::string& partial : dataset.partials) {
      if (dataset.on_disk(partial) != dataset.journal(Work::kSync) && !lies_behind_link(dataset, partial))
        io::remove_if_abandoned(dataset.on_disk(partial));
    }
    if (!dataset.single_file.empty()) io::remove_abandoned_partials(dataset.root);
    if (is_same_version_) return;
    if (summary_.files_moved + summary_.files_removed != 0) io::sync_file_system(dataset.root);
    history_.end();
  }

  Run& run_;
  const std::vector<Dataset>& sources_;
  const Manifests& version_;
  SyncSummary& summary_;
  uint64_t faults_before_ = run_.findings.count_of_faults();
  History history_;
  bool is_same_version_;
  std::vector<Target> targets_;
  std::optional<Rearrangement> rearrangement_;
};

}  // namespace

Dataset destination_for(const Dataset& source, const std::string& path) {
  std::error_code ignored;
  const bool is_folder = fs::is_directory(path, ignored) || path.ends_with('/');
  Dataset destination =
      source.single_file.empty() && (is_folder || io::name_of(path) != container::kDataFileName)
          ? Dataset::of_folder(path)
          : Dataset::of_file(is_folder ? io::join(path, source.single_file) : path);
  if (source.single_file.empty() != destination.single_file.empty() ||
      (fs::exists(destination.root, ignored) && !fs::is_directory(destination.root, ignored)))
    throw UsageError("one of the source and the dataset is a folder, and the other a file");
  require_apart(source, destination);
  return destination;
}

Manifests find_version(Run& run, const Dataset& source, const std::string& chosen, const Opening& opening) {
  Run there{run.runtime, run.findings, source.unlisted()};
  uint64_t ungoverned = 0;
  Manifests version = manifests_to_copy(there, run.dataset, chosen, opening, ungoverned);
  if (run.findings.count_of_faults() != 0) return {};
  if (version.empty()) run.findings.add({Cause::kNothingToSyncBy, "", source.on_disk(source.single_file)});
  if (version.empty() || ungoverned == 0) return version;
  run.findings.add({.cause = Cause::kNotCopied, .count = ungoverned});
  return {};
}

std::optional<verify::Covered> sync(Run& run, const std::vector<Dataset>& sources, const Manifests& version,
                                    When when, Report& report) {
  SyncSummary& summary = report.sync ? *report.sync : report.sync.emplace();
  // The folder is the lock, so it has to be made first; but not for a dataset that will not fit.
  if (!summary.dry_run && !io::Stamp::of(run.dataset.root)) {
    if (!Syncing(run, sources, version, summary).plan()) return verify::Covered();
    io::make_folders(run.dataset.root);
  }
  const io::Descriptor lock =
      summary.dry_run ? io::Descriptor() : io::lock_folder(run.dataset.root, &run.runtime.io.monitor);
  verify::Covered covered;
  {
    Syncing syncing(run, sources, version, summary);
    if (when == When::kIfAnother && syncing.is_same_version()) {
      copy_manifests(run.dataset, version);
      return std::nullopt;
    }
    if (!syncing.plan()) return covered;
    covered = syncing.covered();
    syncing.carry_out();
  }
  if (summary.dry_run || !run.findings.clean()) return covered;
  report_what_is_left(run, version, "", report.coverage);
  warn_if_above_disagrees(run, version.front());
  covered.phases.insert(verify::Phase::kSurvey);
  return covered;
}

}  // namespace dsverify::recover
