#include "operations/jobs/joining.hpp"

#include <algorithm>
#include <map>

namespace dsverify::jobs {
namespace {

const ShardDetails& details_of(const Report& report) { return *report.shard.value().details; }

// For two findings of one cause, about different records of one container.
void add_up(Finding& sum, const Finding& more) {
  sum.count = sum.count.value_or(0) + more.count.value_or(0);
  sum.examples.insert(sum.examples.end(), more.examples.begin(), more.examples.end());
  std::sort(sum.examples.begin(), sum.examples.end(), [](const Example& a, const Example& b) {
    return std::tie(a.database, a.name) < std::tie(b.database, b.name);
  });
  sum.examples.resize(std::min(sum.examples.size(), kMaxExamples));
}

// All that the shards say of one path.
class Dossier {
 public:
  void add_account(const Account& account, size_t shard) {
    if ((account.marks & mark::kWhole) != 0 && !whole_in_) whole_in_ = shard;
    accounts_.emplace(shard, account);
  }
  void add_finding(const Finding& finding, size_t shard) { findings_.emplace(shard, finding); }
  bool is_a_file() const { return !accounts_.empty(); }

  std::vector<Finding> findings() const {
    std::vector<Finding> joined;
    for (const auto& [shard, finding] : findings_) {
      if (shard == whole_in_) joined.push_back(finding);
    }
    for (const auto& [shard, finding] : findings_) {
      if (shard != whole_in_) join(finding, joined);
    }
    return joined;
  }

  Account account(bool all_shards) const {
    Account joined;
    bool parts_finished = all_shards;
    for (const auto& [shard, account] : accounts_) {
      joined.marks |= account.marks;
      parts_finished = parts_finished && (account.marks & mark::kPartFinished) != 0;
      if (whole_in_ && shard != whole_in_) continue;
      joined.records = std::max(joined.records, account.records);
      joined.decoded += account.decoded;
      joined.not_decoded += account.not_decoded;
      joined.clips += account.clips;
      if (account.samples) joined.samples = account.samples;
    }
    if (parts_finished) joined.marks |= mark::kFinished;
    for (const Finding& finding : findings()) joined.failed += records_failed_by(finding);
    return joined;
  }

 private:
  void join(const Finding& finding, std::vector<Finding>& joined) const {
    const auto alike = std::find_if(joined.begin(), joined.end(), [&](const Finding& other) {
      return other.cause == finding.cause &&
             (other.detail == finding.detail || has_trait(other.cause, trait::kExcusable));
    });
    const bool by_sample = has_trait(finding.cause, trait::kBySample) && finding.count;
    // A part can look merely rewritten, or hold bad samples, where the whole is damaged.
    const bool superseded = whole_in_ && (by_sample || (finding.severity >= Severity::kWarning));
    if (superseded) return;
    if (alike == joined.end()) return joined.push_back(finding);
    if (by_sample) add_up(*alike, finding);
  }

  std::map<size_t, Account> accounts_;  // by shard
  std::multimap<size_t, Finding> findings_;
  std::optional<size_t> whole_in_;
};

using Dossiers = std::map<std::string, Dossier>;

Dossiers open_dossiers(std::span<const Report> shards) {
  Dossiers dossiers;
  for (size_t i = 0; i < shards.size(); ++i) {
    const ShardDetails& details = details_of(shards[i]);
    for (const Account& account : details.shared_files) dossiers[account.path].add_account(account, i);
    for (const Finding& finding : details.shared_findings) dossiers[finding.path].add_finding(finding, i);
  }
  return dossiers;
}

void test_total(const PromisedTotal& total, const Findings& findings, Dossiers& dossiers) {
  uint64_t found = 0;
  for (const std::string& path : total.containers) {
    const std::optional<uint64_t> samples = dossiers[path].account(true).samples;
    if (!samples) return;
    found += *samples;
  }
  std::optional<Finding> finding = compare_sample_counts(total.index, total.index, total.samples, found);
  if (!finding) return;
  finding->severity = findings.severity(finding->cause);
  dossiers[total.index].add_finding(*finding, 0);
}

// Of the files that only one shard reads.
void add_own_parts(std::span<const Report> shards, Findings& findings, States& files, Coverage& coverage) {
  for (const Report& report : shards) {
    const ShardDetails& details = details_of(report);
    for (const Finding& finding : details.own_findings) findings.restore(finding);
    files += details.own_files;
    coverage.decoded += report.coverage.decoded;
    coverage.not_decoded += report.coverage.not_decoded;
    coverage.videos += report.coverage.videos;
    for (const Account& account : details.shared_files) {
      coverage.decoded -= account.decoded;
      coverage.not_decoded -= account.not_decoded;
      coverage.videos -= account.clips;
    }
  }
}

}  // namespace

void join_shards(std::span<const Report> shards, bool all, Findings& findings, Coverage& coverage) {
  const ShardDetails& first = details_of(shards[0]);
  const bool decodes = shards[0].shard.value().decodes;
  for (const Finding& finding : first.common_findings) findings.restore(finding);
  States files = first.common_files;
  add_own_parts(shards, findings, files, coverage);

  Dossiers dossiers = open_dossiers(shards);
  for (const PromisedTotal& total : first.totals) test_total(total, findings, dossiers);
  States records;
  for (const auto& [path, dossier] : dossiers) {
    Account account = dossier.account(all);
    for (const Finding& finding : dossier.findings()) {
      account.marks |= marks_of(finding.cause, finding.severity);
      findings.restore(finding);
    }
    if (!dossier.is_a_file()) continue;
    ++(files.*state_of(account.marks, decodes));
    records += states_of_records(account);
    coverage.decoded += account.decoded;
    coverage.not_decoded += account.not_decoded;
    coverage.videos += account.clips;
  }
  coverage.records = records.total();
  const uint64_t inventory = shards[0].coverage.file_states.value_or(files).total();
  files.left_out += inventory - std::min(inventory, files.total());

  const bool saw_labels = std::any_of(shards.begin(), shards.end(),
                                      [](const Report& report) { return details_of(report).saw_labels; });
  if (all && first.wants_labels && !saw_labels && coverage.decoded != 0) findings.add({Cause::kNoLabels});
  const std::optional<Finding> unexplained = apply_states(files, records, coverage);
  if (unexplained && findings.clean()) findings.add(*unexplained);
}

}  // namespace dsverify::jobs
