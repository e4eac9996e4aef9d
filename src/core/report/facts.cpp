#include "core/report/facts.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "core/report/phrases.hpp"
#include "dsverify/render.hpp"

namespace dsverify::report {
namespace {

using enum Cause;
using fmt::format;

constexpr uint64_t kLargestFat32File = (uint64_t{1} << 32) - 1;

// A new manifest of this copy would take for right whatever damage it has, seen or not.
bool may_renew_manifest(const Report& report) {
  return report.own_manifest && !report.is_remote && report.coverage.complete &&
         std::all_of(report.findings.begin(), report.findings.end(), [](const Finding& finding) {
           return finding.severity >= Severity::kWarning || finding.cause == kFileExtra ||
                  finding.cause == kFileMoved || finding.cause == kFolderMoved ||
                  (finding.commits && finding.commits->found > finding.commits->manifest);
         });
}

bool lacks_shards(const Report& report) {
  return std::any_of(report.findings.begin(), report.findings.end(),
                     [](const Finding& finding) { return finding.cause == kShardsIncomplete; });
}

}  // namespace

Facts::Facts(const Finding& given, const Report& report)
    : finding(given),
      whole(report),
      dataset(shell_word(report.dataset)),
      path(given.path.empty() ? "the dataset" : printable(given.path)),
      detail(printable(given.detail)),
      count(given.count.value_or(0)),
      expected(given.expected.value_or(0)),
      actual(given.actual.value_or(0)),
      repairable(report.dataset_id && !given.commits),
      renewable(may_renew_manifest(report)),
      in_part(report.coverage.sample || report.shard || lacks_shards(report)) {}

std::string Facts::records(std::string_view one, std::string_view many) const {
  const std::string share = finding.total && finding.cause != kRecordExtra && count <= *finding.total
                                ? format("{} of {}", number(count), counted(*finding.total, "record"))
                                : counted(count, "record");
  return format("{} {}", share, count == 1 ? one : many);
}

Lines Facts::affected(std::string_view state) const {
  if (count == 0) return {};
  return Lines{format("{} {}{}", records("is", "are"), state, finding.examples.empty() ? "." : ":")} +
         list_examples(finding);
}

std::string Facts::arrived() const {
  const uint64_t percent = expected == 0 ? 0 : static_cast<uint64_t>(100.0L * actual / expected + 0.5L);
  if (percent == 100 || size(actual) == size(expected)) {
    return format("{} is truncated: the last {} of {} did not arrive", path, size(expected - actual),
                  size(expected));
  }
  return format("{} is truncated: {} of {} arrived ({}%)", path, size(actual), size(expected), percent);
}

Lines Facts::fat32() const {
  if (actual != kLargestFat32File) return {};
  return {"It ends at 4 GiB less one byte, the most that FAT32 holds: use an exFAT or ext4 drive."};
}

std::string Facts::copy_again() const {
  if (whole.is_remote) return "Upload it again, then run this check again.";
  if (repairable) return "Copy only what is wrong: dsverify repair " + dataset + " --from SOURCE";
  return "Copy it again from the source, then run: dsverify check --direct " + dataset;
}

Lines Facts::take_out() const {
  // What a sync refuses lies at its source.
  const bool is_at_source = std::ranges::count(whole.findings, Cause::kFaultsAtSource, &Finding::cause) != 0;
  if (whole.is_remote || is_at_source) return {};
  if (whole.clean)
    return whole.clean->dry_run && !whole.clean->steps.empty()
               ? Lines{"To take it out, run this again without --dry-run."}
               : Lines{};
  const bool is_in_other_container = std::any_of(
      whole.containers.begin(), whole.containers.end(),
      [&](const ContainerSummary& each) { return each.path == finding.path && each.format != "tar"; });
  if (is_in_other_container) return {"Your loader can skip the records that --list-bad FILE names."};
  std::filesystem::path place = std::filesystem::path(whole.dataset).lexically_normal();
  if (!place.has_filename() || place.filename() == "data.mdb") place = place.parent_path();
  const bool is_nameless = place.empty() || place.filename() == "." || place.filename() == "..";
  const std::string quarantine = is_nameless ? place / "../quarantine" : place += ".quarantine";
  return {format("To take out all that is bad, run: dsverify clean {} --quarantine {}{}", dataset,
                 shell_word(quarantine), whole.sample_flags)};
}

std::string Facts::renew(std::string_view where) const {
  if (!renewable) return "make the manifest again at the source.";
  return format("run{}: dsverify manifest --update {}", where, dataset);
}

Lines operator+(Lines lines, const Lines& more) {
  lines.insert(lines.end(), more.begin(), more.end());
  return lines;
}

Explanation of_samples(const Finding& finding, std::string_view one, std::string_view many, Lines advice) {
  const std::string path = printable(finding.path);
  if (finding.examples.empty())
    return {format("{} {}: {}", path, one, printable(finding.detail)), {}, std::move(advice)};
  const uint64_t count = finding.count.value_or(0);
  return {format("{}: {} {}", path, counted(count, "sample"), count == 1 ? one : many),
          list_examples(finding), std::move(advice)};
}

}  // namespace dsverify::report
