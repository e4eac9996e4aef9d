#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "dsverify/dsverify.hpp"
#include "findings/causes.hpp"
#include "io/file.hpp"
#include "report/json_reader.hpp"
#include "report/reasons.hpp"

namespace dsverify {
namespace jobs {
namespace {

constexpr uint64_t kLargestReportFile = 256 * kMiB;

class Merger {
 public:
  void add_file(const std::string& path) {
    try {
      for (const Report& report : report::read_reports(io::read_start(path, kLargestReportFile)))
        add(path, report);
    } catch (const io::Error& error) {
      object(path, {Reason::kUnreadableReport, error.code().message()});
    } catch (const report::NotAReport& error) {
      object(path, {error.reason});
    }
  }

  Report finish() {
    if (first_) require_every_shard(*first_);
    if (first_ && first_->decodes && merged_.coverage.decoded == 0 && merged_.verdict == Verdict::kOk)
      doubt({Cause::kNothingDecoded});
    // One shard's part can match while another's does not.
    std::set<std::string> damaged;
    for (const Finding& finding : merged_.findings) {
      if (finding.severity == Severity::kError) damaged.insert(finding.path);
    }
    std::erase_if(merged_.findings, [&](const Finding& finding) {
      return code(finding.cause) == code(Cause::kCompacted) && damaged.contains(finding.path);
    });
    std::stable_sort(merged_.findings.begin(), merged_.findings.end(),
                     [](const Finding& a, const Finding& b) { return a.severity < b.severity; });
    return std::move(merged_);
  }

 private:
  void worsen(Verdict verdict) {
    if (verdict != Verdict::kOk && merged_.verdict != Verdict::kDamaged) merged_.verdict = verdict;
  }

  void doubt(Finding finding) {
    finding.severity = severity_of(finding.cause);
    report::put_into_words(finding);
    merged_.findings.push_back(std::move(finding));
    worsen(Verdict::kUnverified);
  }

  void object(const std::string& path, Remark why) {
    doubt(finding_with(Cause::kShardsIncomplete, path, std::move(why)));
    merged_.coverage.complete = false;
  }

  bool is_new(const Finding& finding) {
    std::vector<Finding>& alike = seen_findings_[{finding.cause, finding.path}];
    if (std::find(alike.begin(), alike.end(), finding) != alike.end()) return false;
    alike.push_back(finding);
    return true;
  }

  void add(const std::string& path, const Report& report) {
    // Every shard sees a cut, or a missing file.
    for (const Finding& finding : report.findings) {
      if (is_new(finding)) merged_.findings.push_back(finding);
    }
    worsen(report.verdict);
    if (!report.shard) return object(path, {Reason::kNoShard});
    if (!first_) adopt(report, *report.shard);
    if (const Remark objection = objection_to(report, *report.shard, first_.value_or(ShardSummary{})))
      object(path, objection);

    add_counts_of_records(report.containers);
    Coverage& coverage = merged_.coverage;
    coverage.bytes_read += report.coverage.bytes_read;
    coverage.decoded += report.coverage.decoded;
    coverage.not_decoded += report.coverage.not_decoded;
    coverage.cached = coverage.cached || report.coverage.cached;
    for (const std::string& phase : report.coverage.phases) {
      if (std::count(coverage.phases.begin(), coverage.phases.end(), phase) == 0)
        coverage.phases.push_back(phase);
    }
  }

  // Without a manifest, only the shards that have walked a container know how many records it has.
  void add_counts_of_records(const std::vector<ContainerSummary>& containers) {
    for (size_t i = 0; i < std::min(containers.size(), merged_.containers.size()); ++i) {
      ContainerSummary& merged = merged_.containers[i];
      if (merged.records || merged.path != containers[i].path) continue;
      merged.records = containers[i].records;
      merged_.coverage.records += merged.records.value_or(0);
    }
  }

  // What is the same in every shard.
  void adopt(const Report& report, const ShardSummary& shard) {
    first_ = shard;
    merged_.dataset = report.dataset;
    merged_.dataset_id = report.dataset_id;
    merged_.own_manifest = report.own_manifest;
    merged_.databases = report.databases;
    merged_.containers = report.containers;
    Coverage& coverage = merged_.coverage;
    coverage.manifest = report.coverage.manifest;
    coverage.hash = report.coverage.hash;
    coverage.ignored = report.coverage.ignored;
    coverage.files = report.coverage.files;
    coverage.records = report.coverage.records;
  }

  Remark objection_to(const Report& report, const ShardSummary& shard, const ShardSummary& first) {
    const std::string index = std::to_string(shard.part.index);
    if (shard.part.count != first.part.count || shard.part.index >= first.part.count)
      return Remark::of(Reason::kOtherDivision,
                        {index, std::to_string(shard.part.count), std::to_string(first.part.count)});
    if (!seen_.insert(shard.part.index).second) return {Reason::kRepeatedShard, index};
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
    for (uint64_t index = 0; index < first.part.count && absent.size() < 10; ++index) {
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
  std::map<std::pair<Cause, std::string>, std::vector<Finding>> seen_findings_;  // by cause and path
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
