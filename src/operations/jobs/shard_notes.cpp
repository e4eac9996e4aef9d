#include "operations/jobs/shard_notes.hpp"

#include <map>

namespace dsverify::jobs {
namespace {

bool is_shared(Marks marks) { return (marks & mark::kShared) != 0; }
bool is_common(Marks marks) { return !is_shared(marks) && (marks & mark::kSettled) != 0; }
bool is_own(Marks marks) { return !is_shared(marks) && !is_common(marks) && (marks & mark::kOurs) != 0; }

}  // namespace

ShardNotes::ShardNotes(Run& run, const Options& options)
    : run_(run),
      earlier_listener_(run.findings.on_finding),
      own_(options, run.runtime.io.tmp_dir),
      details_{.common_findings = run.findings.shown(), .strict = options.strict} {
  run.findings.on_finding = [this](const Finding& finding) {
    earlier_listener_(finding);
    if (is_own(run_.ledger.marks_of(finding.path))) {
      own_.restore(finding);
    } else {
      details_.shared_findings.push_back(finding);
    }
  };
}

std::shared_ptr<const ShardDetails> ShardNotes::finish(const verify::Covered& covered,
                                                       const content::Decoding& decoding,
                                                       std::vector<PromisedTotal> totals) {
  details_.own_findings = own_.shown();
  details_.common_files = run_.ledger.count(decoding.asked, is_common);
  details_.own_files = run_.ledger.count(decoding.asked, is_own);
  std::map<std::string, Account> accounts;
  for (const Account& account : covered.accounts) accounts[account.path] = account;
  run_.ledger.for_each_shared([&](const File& file, Marks marks) {
    Account& account = details_.shared_files.emplace_back(accounts[file.path.text()]);
    account.path = file.path.text();
    account.marks = marks;
  });
  // Threads found them in any order.
  std::sort(details_.shared_findings.begin(), details_.shared_findings.end(),
            [](const Finding& a, const Finding& b) {
              return std::tie(a.path, a.cause, a.detail) < std::tie(b.path, b.cause, b.detail);
            });
  details_.totals = std::move(totals);
  details_.wants_labels = decoding.classes.has_value();
  details_.saw_labels = decoding.saw_labels();
  return std::make_shared<const ShardDetails>(std::move(details_));
}

}  // namespace dsverify::jobs
