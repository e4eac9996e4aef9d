// Decides which reports count as the shards of one check, and whether they are all there.
#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "core/io/file.hpp"
#include "core/report/json_reader.hpp"
#include "core/report/reasons.hpp"
#include "dsverify/dsverify.hpp"
#include "integrity/verify/covered.hpp"
#include "operations/jobs/joining.hpp"

namespace dsverify {
namespace jobs {
namespace {

constexpr uint64_t kLargestReportFile = 256 * kMiB;
constexpr size_t kMostAbsentShardsNamed = 10;

// Without a manifest, only the shards that have walked a file know how many records it has.
void take_counts_of_records(auto& merged, const auto& summaries) {
  for (size_t i = 0; i < std::min(summaries.size(), merged.size()); ++i) {
    if (merged[i].path == summaries[i].path)
      merged[i].records = std::max(merged[i].records, summaries[i].records);
  }
}

void take_phases(std::vector<std::string>& merged, const std::vector<std::string>& phases) {
  const std::vector<std::string> all = verify::all_phase_names();
  std::vector<std::string> taken;
  std::copy_if(all.begin(), all.end(), std::back_inserter(taken), [&](const std::string& phase) {
    return std::count(merged.begin(), merged.end(), phase) +
               std::count(phases.begin(), phases.end(), phase) !=
           0;
  });
  merged = std::move(taken);
}

class Merger {
 public:
  void add_file(const std::string& path) {
    try {
      for (Report& report : report::read_reports(io::read_start(path, kLargestReportFile)))
        add(path, std::move(report));
    } catch (const io::Error& error) {
      object(path, {Reason::kUnreadableReport, error.code().message()});
    } catch (const report::NotAReport& error) {
      object(path, {error.reason});
    }
  }

  Report finish() {
    if (first_) require_every_shard(*first_);
    Coverage& coverage = merged_.coverage;
    const Options options{.strict = first_ && first_->details && first_->details->strict,
                          .ignore = coverage.ignored};
    Findings findings(options, "");
    for (const Finding& objection : objections_) findings.add(objection);
    coverage.complete = objections_.empty();
    if (!joined_.empty()) join_shards(joined_, objections_.empty(), findings, coverage);
    if (first_ && first_->decodes && coverage.decoded + coverage.videos == 0 && coverage.files != 0 &&
        objections_.empty() && !findings.damaged() && merged_.verdict != Verdict::kDamaged)
      findings.add({.cause = Cause::kNothingDecoded, .count = coverage.not_decoded});

    worsen(findings.verdict());
    merged_.findings = findings.shown();
    for (Finding& finding : merged_.findings) report::put_into_words(finding);
    for (Finding& finding : as_reported_) {
      if (std::count(merged_.findings.begin(), merged_.findings.end(), finding) == 0)
        merged_.findings.push_back(std::move(finding));
    }
    std::stable_sort(merged_.findings.begin(), merged_.findings.end(),
                     [](const Finding& a, const Finding& b) { return a.severity < b.severity; });
    return std::move(merged_);
  }

 private:
  void worsen(Verdict verdict) {
    if (verdict != Verdict::kOk && merged_.verdict != Verdict::kDamaged) merged_.verdict = verdict;
  }

  void object(const std::string& path, Remark why) {
    objections_.push_back(finding_with(Cause::kShardsIncomplete, path, std::move(why)));
  }

  void add(const std::string& path, Report report) {
    worsen(report.verdict);
    // One that could not finish may not have seen the dataset, so the next speaks for it instead.
    if (report.shard && (!first_ || !first_->details)) adopt(report, *report.shard);
    const Remark objection = report.shard
                                 ? objection_to(report, *report.shard, first_.value_or(ShardSummary{}))
                                 : Remark{Reason::kNoShard};
    if (objection) object(path, objection);
    Coverage& coverage = merged_.coverage;
    if (report.shard) {
      take_counts_of_records(merged_.databases, report.databases);
      take_counts_of_records(merged_.containers, report.containers);
      take_phases(coverage.phases, report.coverage.phases);
      std::set<std::string> annotations(coverage.annotations.begin(), coverage.annotations.end());
      annotations.insert(report.coverage.annotations.begin(), report.coverage.annotations.end());
      coverage.annotations.assign(annotations.begin(), annotations.end());
      coverage.bytes_read += report.coverage.bytes_read;
      coverage.cached = coverage.cached || report.coverage.cached;
    }
    if (!objection) return joined_.push_back(std::move(report));
    // It does not count, but what it has found still stands.
    as_reported_.insert(as_reported_.end(), report.findings.begin(), report.findings.end());
  }

  // What is the same in every shard.
  void adopt(const Report& report, const ShardSummary& shard) {
    first_ = shard;
    merged_.dataset = report.dataset;
    merged_.dataset_id = report.dataset_id;
    merged_.own_manifest = report.own_manifest;
    merged_.sample_flags = report.sample_flags;
    merged_.signed_by = report.signed_by;
    merged_.databases = report.databases;
    merged_.containers = report.containers;
    Coverage& coverage = merged_.coverage;
    coverage.manifest = report.coverage.manifest;
    coverage.hash = report.coverage.hash;
    coverage.ignored = report.coverage.ignored;
    coverage.files = report.coverage.files;
    coverage.listed_elsewhere = report.coverage.listed_elsewhere;
    coverage.records = report.coverage.records;
  }

  Remark objection_to(const Report& report, const ShardSummary& shard, const ShardSummary& first) {
    const std::string index = std::to_string(shard.part.index);
    if (shard.part.count != first.part.count || shard.part.index >= first.part.count)
      return Remark::of(Reason::kOtherDivision,
                        {index, std::to_string(shard.part.count), std::to_string(first.part.count)});
    if (!seen_.insert(shard.part.index).second) return {Reason::kRepeatedShard, index};
    // A shard that had to give up has covered less than its part.
    if (!shard.details) return {Reason::kUnfinishedShard};
    if (shard.manifests != first.manifests) return {Reason::kOtherManifest};
    if (shard.options != first.options) return {Reason::kOtherOptions};
    if (shard.copy != first.copy) return {Reason::kOtherCopy};
    for (const std::string& limit : report.coverage.limited_by) {
      if (limit != "shard") return {Reason::kLimitedShard, limit};
    }
    return {};
  }

  void require_every_shard(const ShardSummary& first) {
    if (seen_.size() == first.part.count) return;
    std::vector<uint64_t> absent;
    for (uint64_t index = 0; index < first.part.count && absent.size() < kMostAbsentShardsNamed; ++index) {
      if (!seen_.contains(index)) absent.push_back(index);
    }
    const uint64_t count = first.part.count - seen_.size();
    const std::string list =
        fmt::format("{}{}", fmt::join(absent, ", "), count > absent.size() ? ", ..." : "");
    object("", Remark::of(Reason::kAbsentShards,
                          {std::to_string(count), std::to_string(first.part.count), list}));
  }

  Report merged_;
  std::optional<ShardSummary> first_;
  std::set<uint64_t> seen_;
  std::vector<Report> joined_;
  std::vector<Finding> as_reported_;
  std::vector<Finding> objections_;
};

}  // namespace
}  // namespace jobs

Report merge(const std::vector<std::string>& report_paths) {
  if (report_paths.empty()) throw UsageError("merge needs the shards' reports");
  jobs::Merger merger;
  for (const std::string& path : report_paths) merger.add_file(path);
  return merger.finish();
}

}  // namespace dsverify
