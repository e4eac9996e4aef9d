#include "core/report/text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "core/report/changes_text.hpp"
#include "core/report/gpu_text.hpp"
#include "core/report/phrases.hpp"
#include "core/report/profile_text.hpp"
#include "core/report/wording.hpp"
#include "dsverify/render.hpp"

namespace dsverify {
namespace {

using report::counted;

constexpr std::string_view kRed = "1;31";
constexpr std::string_view kGreen = "1;32";
constexpr std::string_view kYellow = "1;33";
constexpr std::string_view kMagenta = "1;35";
constexpr std::string_view kCyan = "1;36";

std::string painted(std::string_view text, std::string_view style, bool colour) {
  return colour ? fmt::format("\x1b[{}m{}\x1b[0m", style, text) : std::string(text);
}

std::string labelled(Severity severity, const std::string& headline, bool colour) {
  constexpr std::array kStyles = {kRed, kMagenta, kYellow, kCyan};
  const std::string label = std::string(report::name_of(severity)) + ":";
  return fmt::format("{} {}\n", painted(label, kStyles.at(static_cast<size_t>(severity)), colour), headline);
}

std::string tally(const Report& report) {
  std::array<uint64_t, 4> counts{};
  for (const Finding& finding : report.findings) {
    counts.at(static_cast<size_t>(finding.severity)) += finding.remainder ? finding.count.value_or(0) : 1;
  }
  const auto [errors, doubts, warnings, notes] = counts;
  const Coverage& coverage = report.coverage;
  std::vector<std::string> parts;
  if (report.changes) parts.push_back(report::summary_of(report.changes->counts));
  if (errors != 0) {
    parts.push_back(counted(errors, "error"));
  } else {
    if (coverage.records != 0) parts.push_back(counted(coverage.records, "record"));
    if (coverage.files != 1 || coverage.records == 0) parts.push_back(counted(coverage.files, "file"));
  }
  if (coverage.decoded != 0) parts.push_back(report::number(coverage.decoded) + " decoded");
  if (coverage.not_decoded != 0) parts.push_back(report::number(coverage.not_decoded) + " not decoded");
  if (coverage.unopened != 0) parts.push_back(counted(coverage.unopened, "file") + " unopened");
  if (coverage.excluded != 0) parts.push_back(counted(coverage.excluded, "file") + " excluded");
  if (warnings != 0) {
    parts.push_back(counted(warnings, "warning") +
                    (errors == 0 && report.verdict == Verdict::kDamaged ? " under --strict" : ""));
  }
  return fmt::format("{}", fmt::join(parts, ", "));
}

std::string caveats(const Report& report) {
  const Coverage& coverage = report.coverage;
  const uint64_t files_left_out = coverage.file_states.value_or(States{}).left_out;
  const std::string left_out = files_left_out == 0 ? "" : ", leaving out " + counted(files_left_out, "file");
  std::string text;
  if (coverage.videos != 0)
    text += "; " + counted(coverage.videos, "video") + " checked by structure, frames not decoded";
  if (!coverage.annotations.empty())
    text += "; checked " + printable(fmt::format("{}", fmt::join(coverage.annotations, ", ")));
  for (const std::string& reason : coverage.limited_by) {
    if (reason == "quick") text += "; quick: sizes and headers only";
    if (reason == "only") text += "; only a part" + left_out;
    if (reason == "update") text += "; " + counted(files_left_out, "unchanged file") + " not read";
    if (reason == "fail-fast") text += "; stopped early, so there may be more";
  }
  if (coverage.listed_elsewhere != 0)
    text += "; its manifest lists " + counted(coverage.listed_elsewhere, "more file") + " outside it";
  if (coverage.sample)
    text += fmt::format("; a {}% sample with --seed {}", coverage.sample->percent, coverage.sample->seed);
  if (report.shard) text += fmt::format("; shard {}/{}", report.shard->part.index, report.shard->part.count);
  if (report.signed_by) text += "; signed by " + printable(*report.signed_by);
  if (coverage.cached) text += "; cached";
  if (!coverage.manifest && coverage.hash.empty() && coverage.files != 0)
    text += report.profile ? "; not compared with a manifest" : "; no manifest";
  if (report.manifest_written && !report.changes &&
      std::count(coverage.phases.begin(), coverage.phases.end(), "decode") == 0)
    text += "; samples not loaded";
  if (!coverage.ignored.empty())
    text += "; ignoring " + printable(fmt::format("{}", fmt::join(coverage.ignored, ", ")));
  return text;
}

std::string difference_line(const Report& report, const Changes& changes, bool colour) {
  const bool same = changes.counts.total() == 0;
  return fmt::format("{}  the manifests of {} and {}: {}\n",
                     painted(same ? "SAME" : "DIFFERENT", same ? kGreen : kYellow, colour),
                     printable(changes.old_version), printable(report.dataset),
                     report::summary_of(changes.counts));
}

std::string verdict_line(const Report& report, bool colour) {
  if (report.changes && !report.changes->old_version.empty())
    return difference_line(report, *report.changes, colour);
  constexpr std::array<std::pair<std::string_view, std::string_view>, 3> kWords = {
      {{"OK", kGreen}, {"DAMAGED", kRed}, {"UNVERIFIED", kMagenta}}};
  const bool is_only_another_version =
      report.findings.size() == 1 && report.findings[0].cause == Cause::kSyncNeeded;
  if (is_only_another_version)
    return fmt::format("{}  {}: a sync is due\n", painted("DIFFERENT", kYellow, colour),
                       printable(report.dataset));
  // The old database is damaged, or there would be nothing to salvage.
  if (report.salvaged)
    return fmt::format("{}  {}: {} in {}{}\n",
                       painted("SALVAGED", report.verdict == Verdict::kOk ? kGreen : kYellow, colour),
                       printable(report.dataset), counted(report.coverage.records, "record"),
                       printable(*report.salvaged),
                       report.verdict == Verdict::kOk ? "" : ", and not all that it had");
  // An undo says nothing of whether the data is sound.
  if (report.undo)
    return fmt::format(
        "{}  {}: {}\n",
        report.verdict == Verdict::kOk ? painted("DONE", kGreen, colour) : painted("NOT DONE", kRed, colour),
        printable(report.dataset), report::summary_of(*report.undo));
  const auto [word, style] = kWords.at(static_cast<size_t>(report.verdict));
  return fmt::format("{}  {}: {}\n", painted(word, style, colour),
                     report.dataset.empty() ? "no dataset" : printable(report.dataset),
                     report::summary_of(report));
}

std::string map_line(const std::string& map) {
  std::string line = "[" + printable(map) + "]";
  for (const auto& [mark, name, meaning] : report::kMapMarks) {
    if (mark != '.' && map.find(mark) != std::string::npos) line += fmt::format("  {} {}", mark, meaning);
  }
  return line;
}

std::string lines_of_finding(const Finding& finding, const report::Explanation& explanation, bool colour) {
  std::string text = labelled(finding.severity, explanation.headline, colour);
  std::vector<std::string> lines = explanation.details;
  if (!finding.map.empty()) lines.push_back(map_line(finding.map));
  lines.insert(lines.end(), explanation.advice.begin(), explanation.advice.end());
  for (const std::string& line : lines) text += "       " + line + "\n";
  return text;
}

}  // namespace

std::string report::summary_of(const Report& report) {
  std::string written;
  if (const auto& repair = report.repair)
    written = size(repair->bytes_found) + (repair->dry_run ? " to write, " : " written, ");
  return fmt::format("{}{}; {}{} read{}", tally(report), caveats(report), written,
                     size(report.coverage.bytes_read),
                     report.seconds > 0 ? " in " + duration(report.seconds) : "");
}

std::string report::tables_of(const Report& report) {
  return (report.profile ? profile_table(*report.profile) : "") + (report.gpu ? gpu_table(*report.gpu) : "") +
         (report.memory ? memory_table(*report.memory) : "");
}

std::string to_headline(const Finding& finding, bool colour) {
  return labelled(finding.severity, report::explain(finding, {}).headline, colour);
}

std::string report::notes_of_keeping(const Report& report, bool colour) {
  std::string text;
  for (const Finding& finding : report.findings) {
    if (code(finding.cause) == code(Cause::kReplaced))
      text += lines_of_finding(finding, explain(finding, report), colour);
  }
  return text;
}

std::string to_text(const Report& report, bool colour) {
  const std::vector<report::Explanation> explanations = report::explain_all(report);
  std::string text;
  for (size_t i = 0; i < explanations.size(); ++i)
    text += lines_of_finding(report.findings[i], explanations[i], colour);
  text += report::tables_of(report);
  if (report.clean) text += report::cleaning_text(*report.clean);
  if (report.changes) text += report::changes_table(*report.changes);
  if (report.sync) text += report::sync_text(*report.sync);
  if (report.undo) text += report::undo_text(*report.undo);
  if (report.manifest_written) {
    text += fmt::format("wrote {}\ndataset id {}\n", printable(*report.manifest_written),
                        report.dataset_id.value_or(""));
  }
  return text + verdict_line(report, colour);
}

}  // namespace dsverify
