#include "operations/recover/edit/plan.hpp"

#include <filesystem>

#include "formats/container/formats.hpp"
#include "formats/container/tar/rewrite.hpp"
#include "meaning/infer/vocabulary.hpp"
#include "operations/recover/edit/archive_doubts.hpp"
#include "operations/recover/edit/databases.hpp"
#include "operations/recover/edit/doubts.hpp"
#include "operations/recover/edit/links.hpp"
#include "operations/recover/edit/rewriting.hpp"
#include "operations/recover/edit/shard_indexes.hpp"
#include "operations/recover/journal/destination.hpp"

namespace dsverify::recover {
namespace {

// What could not be read may be a list that names a bad sample.
bool has_seen_everything(const Findings& findings) {
  const std::vector<Finding> shown = findings.shown();
  return std::none_of(shown.begin(), shown.end(), [](const Finding& finding) {
    return finding.cause == Cause::kChanged || finding.cause == Cause::kCannotRead ||
           finding.cause == Cause::kReadError || finding.cause == Cause::kCleanUnfinished;
  });
}

// A clip or a volume is one sample, as an image is, though it has the findings of a container.
bool is_damaged_sample(const BadItem& bad, content::Tree& tree) {
  constexpr std::array kOfItsBytes = {Cause::kWrongFormat, Cause::kContainerCut, Cause::kContainerBroken};
  if (bad.key || std::ranges::count(kOfItsBytes, bad.cause) == 0 ||
      container::sample_ending_of(bad.path).empty())
    return false;
  const model::Item* item = tree.items.find(bad.path);
  return item != nullptr && item->is_image();
}

class Planner {
 public:
  Planner(Run& run, content::Structure& structure, const verify::Covered& covered, const BadItems& bad)
      : removal(structure, bad),
        refused(removal.refused),
        doubts(removal.doubts),
        run_(run),
        structure_(structure),
        tree_(structure.tree),
        covered_(covered),
        bad_(bad) {
    for (const Account& account : covered.accounts) accounts_.emplace(account.path, &account);
    for (const DatabaseSummary& database : covered.databases) databases_.insert(database.path);
    for (const content::Citation& citation : structure.relations().citations) find_named_containers(citation);
    for (const content::Pairing& pairing : structure.relations().pairings) find_paired_containers(pairing);
    related = named_;
    for (const auto& [one, other] : paired_) related.insert({one, other});
    plan_containers();
    for (const auto& [document, rows] : removal.cuts) {
      const auto write = [without = document->annotations.without, cut = rows](const io::File& file,
                                                                               io::AtomicFile& out) {
        write_spliced(file, without(file, cut), out);
      };
      steps.push_back(rewrite_step(document->path, rows.size(), write));
    }
    for (const Location& location : removal.locations) {
      if (!location.key) take_out(location.path);
    }
    for (PlannedStep& planned : steps) planned.step.code = code_of(planned.step.path);
  }

  const Removal removal;
  std::vector<PlannedStep> steps;
  std::map<std::string, Reason> refused;  // the files that cannot be rewritten
  std::vector<Finding> doubts;
  std::vector<Finding> warnings;
  infer::Paths related;  // the containers whose records the description relates to something outside them

 private:
  std::string code_of(const std::string& path) const {
    const auto first = bad_.lower_bound({path});
    return first != bad_.end() && first->first.path == path ? std::string(code(first->second)) : "";
  }

  std::string file_of(const model::Item* item) const { return tree_.file_of(*item).path.text(); }

  void name_container_of(const model::Item* item) {
    if (item != nullptr && item->is_record && named_files_.insert(item->file).second)
      named_.insert(file_of(item));
  }

  // Keys keep their numbers if a document names them, or has rows in an order that new numbers would change.
  void find_named_containers(const content::Citation& citation) {
    if (citation.document == nullptr) return;
    for (const infer::Resolution& resolution : citation.document->resolutions) {
      for (const model::Item* target : resolution.targets) name_container_of(target);
    }
    if (citation.part->order != model::Part::Order::kBytes) return;
    const model::Part without_order;
    if (structure_.relations().samples_in_order(
            {citation.split, &without_order, citation.item, citation.document}))
      return;
    for (const model::Item* sample : structure_.relations().samples_of(*citation.split))
      name_container_of(sample);
  }

  // Two databases that go key by key can be numbered anew together. Any other pair needs its keys as they
  // are.
  void find_paired_containers(const content::Pairing& pairing) {
    const bool is_whole = pairing.lone_samples.empty() && pairing.lone_parts.empty();
    for (const auto& [sample, part] : pairing.pairs) {
      if (sample->file == part->file || (!sample->is_record && !part->is_record)) continue;
      if (is_whole && databases_.contains(file_of(sample)) && databases_.contains(file_of(part))) {
        paired_.emplace(file_of(sample), file_of(part));
      } else {
        name_container_of(sample);
        name_container_of(part);
      }
    }
  }

  void plan_containers() {
    std::set<std::string> renumbered;
    for (const auto& [path, dropped] : records_that_go()) {
      ContainerPlan plan = databases_.contains(path) && accounts_.contains(path)
                               ? plan_database(run_, *accounts_.at(path), dropped, described_keys_of(path))
                               : plan_archive(path, dropped.begin()->second);
      if (plan.objection != Reason::kNone) refused.emplace(path, plan.objection);
      if (plan.doubt) doubts.push_back(*plan.doubt);
      if (!plan.steps.empty() && plan.steps[0].step.renumbered) renumbered.insert(path);
      doubt_other_samples(path, plan.keys_cut);
      std::ranges::move(plan.steps, std::back_inserter(steps));
    }
    for (const auto& [one, other] : paired_) {
      if (renumbered.contains(one) != renumbered.contains(other))
        refused.emplace(renumbered.contains(one) ? one : other, Reason::kKeysNamed);
    }
    std::ranges::move(plan_shard_indexes(run_, samples_lost_), std::back_inserter(steps));
  }

  std::map<std::string, DroppedKeys> records_that_go() {
    std::map<std::string, DroppedKeys> records;
    std::set<std::string> paths;
    for (const Location& record : removal.locations) {
      const auto cause = bad_.find(record);
      const auto is = [&](Cause wanted) { return cause != bad_.end() && cause->second == wanted; };
      // Such a record is absent, and it is the list that has to change.
      if (!record.key || is(Cause::kListedRecordMissing) || is(Cause::kListedImageMissing) ||
          is(Cause::kGuessedMissing))
        continue;
      KeySet& keys = records[*paths.insert(record.path).first][record.database];
      if (!is(Cause::kIndexAbsent)) keys.insert(*record.key);
    }
    if (!structure_.description.guessed) return records;
    for (const std::vector<std::string>& group : databases_with_same_keys(run_, covered_.databases, paths))
      drop_in_step(group, records);
    return records;
  }

  // Databases with the very same keys may hold images and their labels, or be unrelated. A user who overrules
  // the doubt gets the reading that can shift no label: they all lose the same keys.
  void drop_in_step(const std::vector<std::string>& group, std::map<std::string, DroppedKeys>& records) {
    std::map<std::string, std::vector<std::string>> families;
    std::map<std::string, DroppedKeys> own;
    for (const std::string& path : group) {
      families[family_of_container(path)].push_back(path);
      if (const auto found = records.find(path); found != records.end()) own.insert(*found);
    }
    for (const auto& [path, dropped] : own) {
      for (const auto& [family, others] : families) {
        // Shards are numbered alike, and so run beside the shards of another family one by one.
        if (family == family_of_container(path) || others.size() > 1 ||
            infer::are_of_two_splits(path, others[0]))
          continue;
        if (accounts_.contains(others[0]) && has_own_labels(*accounts_.at(others[0]))) continue;
        DroppedKeys& its = records[others[0]];
        const DroppedKeys before = its;
        for (const auto& [tree, keys] : dropped) its[tree].insert(keys.begin(), keys.end());
        if (its != before) doubts.push_back({Cause::kUnsureGuess, path, others[0]});
      }
    }
  }

  DescribedKeys described_keys_of(const std::string& path) const {
    const auto is_explained = [this, path](Bytes key) {
      const model::Item* item = tree_.find(path, "", key);
      return item != nullptr && item->is_record &&
             (item->is_other || structure_.relations().claim_on(*item).owner != nullptr);
    };
    return {
        .naming = named_.contains(path) ? Reindexing::Keys::kNamedElsewhere : Reindexing::Keys::kMayChange,
        .is_guessed = structure_.description.guessed,
        .is_explained = is_explained};
  }

  ContainerPlan plan_archive(const std::string& path, const KeySet& keys) {
    const io::LocalFile file(run_.dataset.on_disk(path), run_.runtime.io);
    if (container::recognised_format(path, file) != container::format_named("tar"))
      return {Reason::kFormatNotCleaned};
    const model::Item* member = tree_.find(path, "", *keys.begin());
    const bool is_shard = member == nullptr || !tree_.is_like_a_file(*member);
    tar::Cuts cuts =
        tar::find_cuts(file, {keys.begin(), keys.end()}, is_shard ? tar::Cut::kSamples : tar::Cut::kMembers);
    if (cuts.objection != Reason::kNone) return {cuts.objection};
    ContainerPlan plan{.keys_cut = cuts.keys_cut};
    std::vector<std::string> members = std::exchange(cuts.keys, {});
    if (is_shard) plan.doubt = doubt_about_shard(path, std::move(members), keys, cuts.keys_cut);
    samples_lost_[path] = cuts.samples;
    plan.steps.push_back(
        rewrite_step(path, cuts.members.size(), [cuts](const io::File& original, io::AtomicFile& out) {
          tar::write_without(original, cuts, [&](Bytes bytes) { out.append(bytes); });
        }));
    for (const std::string& index : indexes_of_offsets(run_.dataset, path)) {
      plan.steps.push_back({.step = {.path = index}});
      warnings.push_back({Cause::kOffsetsOutdated, index});
    }
    return plan;
  }

  // A container's own layout may take more along than the description does.
  void doubt_other_samples(const std::string& path, const KeySet& keys_cut) {
    for (const std::string& key : keys_cut) {
      const model::Item* item = tree_.find(path, "", key);
      if (item != nullptr && item->is_record && !removal.takes(*item) &&
          structure_.relations().claim_on(*item).role == content::Claim::Role::kSample)
        return doubts.push_back({Cause::kUnsureGuess, path, "its record " + key});
    }
  }

  void take_out(const std::string& path) {
    const bool is_broken_link =
        bad_.contains({path}) && std::filesystem::is_symlink(run_.dataset.on_disk(path));
    if (run_.dataset.listing.find(path) != nullptr || is_broken_link)
      steps.push_back({.step = {.path = path}});
  }

  Run& run_;
  content::Structure& structure_;
  content::Tree& tree_;
  const verify::Covered& covered_;
  const BadItems& bad_;
  std::map<Bytes, const Account*> accounts_;
  std::set<Bytes> databases_;
  infer::Paths named_;                                    // the containers whose keys must stay as they are
  std::set<std::pair<std::string, std::string>> paired_;  // the databases that go key by key
  std::set<uint32_t> named_files_;                        // the places of the named containers in the listing
  SamplesLost samples_lost_;
};

// Says whether there are any. A sample is taken out whole or not at all, so one stops them all.
bool report_obstacles(Run& run, const std::vector<PlannedStep>& plan, const Quarantine& quarantine) {
  std::vector<std::string> paths;
  paths.reserve(plan.size());
  for (const PlannedStep& planned : plan) paths.push_back(planned.step.path);
  for (const std::string& manifest : manifests_affected(run.dataset, plan)) {
    paths.push_back(manifest);
    if (io::Stamp::of(run.dataset.on_disk(signature_of(manifest)))) paths.push_back(signature_of(manifest));
  }
  bool any = false;
  for (const std::string& path : paths) {
    const Reason obstacle = lies_behind_link(run.dataset, path) ? Reason::kInLinkedFolder
                            : quarantine.can_take(path)         ? Reason::kNone
                                                                : Reason::kQuarantineHasAnother;
    if (obstacle == Reason::kNone) continue;
    run.findings.add(finding_with(Cause::kCleanBlocked, path, {obstacle}));
    any = true;
  }
  return any;
}

}  // namespace

std::vector<PlannedStep> plan_clean(Run& run, content::Structure& structure,
                                    const content::LeakedFromTraining& leaked, const verify::Covered& covered,
                                    const Quarantine& quarantine, const std::string& description_file) {
  if (!has_seen_everything(run.findings)) return {};
  BadItems bad;
  run.findings.for_each_bad_item([&](const BadItem& item) {
    if (has_trait(item.cause, trait::kCleanable) || is_damaged_sample(item, structure.tree))
      bad.emplace(
          Location{std::string(item.path), std::string(item.database), std::optional<std::string>(item.key)},
          item.cause);
  });
  for (const Location& sample : leaked.samples) bad.emplace(sample, Cause::kSplitOverlap);
  for (const Location& sample : leaked.listed_twice) bad.emplace(sample, Cause::kListedTwice);

  // The samples of a container that cannot be rewritten stay, and so do their partners. The plan is then made
  // again without them.
  while (!bad.empty()) {
    Planner planner(run, structure, covered, bad);
    if (planner.refused.empty()) {
      const PlanUnderReview plan{.structure = structure,
                                 .covered = covered,
                                 .removal = planner.removal,
                                 .steps = planner.steps,
                                 .related = planner.related,
                                 .own_files = {description_file, quarantine.folder()}};
      if ((!leaked.samples.empty() && report_links_to_changed_files(run, planner.steps)) ||
          report_obstacles(run, planner.steps, quarantine) || report_doubts(run, plan, planner.doubts))
        return {};
      for (const Finding& warning : planner.warnings) run.findings.add(warning);
      return std::move(planner.steps);
    }
    for (const auto& [path, reason] : planner.refused)
      run.findings.add(finding_with(Cause::kCannotClean, path, {reason}));
    const auto is_in_refused = [&](const auto& each) { return planner.refused.contains(each.first.path); };
    if (std::erase_if(bad, is_in_refused) == 0) break;
  }
  return {};
}

}  // namespace dsverify::recover
