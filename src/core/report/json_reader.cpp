#include "core/report/json_reader.hpp"

#include <nlohmann/json.hpp>
#include <sstream>

#include "core/base/bytes.hpp"
#include "core/base/nesting.hpp"
#include "core/findings/causes.hpp"
#include "core/findings/shard_details.hpp"
#include "core/report/phrases.hpp"
#include "core/report/reasons.hpp"
#include "dsverify/render.hpp"

namespace dsverify::report {
namespace {

using Json = nlohmann::json;

template <class T>
void read(const Json& object, const char* field, std::optional<T>& value) {
  if (object.contains(field) && !object[field].is_null()) value = object[field].get<T>();
}

std::string name_in(const Json& object, const std::string& field) {
  return object.contains(field) ? object[field].get<std::string>()
                                : from_hex(object.value(field + "_hex", "")).value_or("");
}

template <class Enum>
Enum named(const Json& name, Enum last) {
  for (int value = 0; value <= static_cast<int>(last); ++value) {
    if (name.get<std::string>() == name_of(static_cast<Enum>(value))) return static_cast<Enum>(value);
  }
  throw NotAReport(Reason::kNewerReport);
}

Finding finding_of(const Json& object) {
  const std::optional<Cause> cause = cause_named(object.at("cause").get<std::string>());
  if (!cause) throw NotAReport(Reason::kNewerReport);
  Finding finding{.cause = *cause,
                  .path = name_in(object, "path"),
                  .detail = name_in(object, "detail"),
                  .severity = named(object.at("severity"), Severity::kNote)};
  finding.reason = reason_named(object.value("reason", ""));
  read(object, "faults", finding.faults);
  finding.remainder = object.value("remainder", false);
  if (object.contains("commits"))
    finding.commits = {object["commits"].at("manifest"), object["commits"].at("found")};
  for (const Json& each : object.value("examples", Json::array())) {
    finding.examples.push_back({name_in(each, "database"), name_in(each, "name"), name_in(each, "detail"),
                                reason_named(each.value("reason", ""))});
  }
  finding.map = object.value("map", "");
  for (const auto& [field, member] : kNumbersOfFinding) read(object, field, finding.*member);
  return finding;
}

std::vector<Finding> findings_of(const Json& list) {
  std::vector<Finding> findings;
  for (const Json& each : list) findings.push_back(finding_of(each));
  return findings;
}

States states_of(const Json& object) {
  States states;
  for (const auto& [name, state] : kStateNames) states.*state = object.at(name);
  return states;
}

ShardDetails details_of(const Json& object) {
  ShardDetails details{.common_findings = findings_of(object.at("common_findings")),
                       .own_findings = findings_of(object.at("own_findings")),
                       .shared_findings = findings_of(object.at("shared_findings")),
                       .common_files = states_of(object.at("common_files")),
                       .own_files = states_of(object.at("own_files")),
                       .strict = object.at("strict"),
                       .wants_labels = object.at("wants_labels"),
                       .saw_labels = object.at("saw_labels")};
  for (const Json& each : object.at("shared_files")) {
    details.shared_files.push_back({.path = name_in(each, "path"),
                                    .marks = each.at("marks"),
                                    .records = each.at("records"),
                                    .decoded = each.at("decoded"),
                                    .not_decoded = each.at("not_decoded"),
                                    .clips = each.value("videos", uint64_t{0})});
    read(each, "samples", details.shared_files.back().samples);
  }
  for (const Json& each : object.at("totals")) {
    details.totals.push_back({name_in(each, "index"), each.at("samples")});
    for (const Json& container : each.at("containers"))
      details.totals.back().containers.push_back(name_in(container, "path"));
  }
  return details;
}

Coverage coverage_of(const Json& object) {
  Coverage coverage;
  coverage.manifest = object.at("manifest");
  coverage.complete = object.at("complete");
  coverage.cached = object.at("cached");
  coverage.hash = object.at("hash").is_null() ? "" : object["hash"];
  object.at("phases").get_to(coverage.phases);
  object.at("ignored").get_to(coverage.ignored);
  object.at("limited_by").get_to(coverage.limited_by);
  coverage.files = object.at("files");
  coverage.records = object.at("records");
  coverage.bytes_read = object.at("bytes_read");
  coverage.decoded = object.at("decoded");
  coverage.not_decoded = object.at("not_decoded");
  coverage.videos = object.value("videos", uint64_t{0});
  coverage.unopened = object.at("unopened");
  coverage.excluded = object.at("excluded");
  object.at("annotations").get_to(coverage.annotations);
  coverage.listed_elsewhere = object.at("listed_elsewhere");
  if (object.contains("file_states")) coverage.file_states = states_of(object["file_states"]);
  if (object.contains("record_states")) coverage.record_states = states_of(object["record_states"]);
  if (object.contains("sample"))
    coverage.sample = {object["sample"].at("percent"), object["sample"].at("seed")};
  return coverage;
}

Report report_of(const Json& object) {
  if (!object.contains("schema")) throw NotAReport(Reason::kBrokenReport);
  if (object["schema"] != 1) throw NotAReport(Reason::kNewerReport);
  const bool is_lossless = object.contains("shard") || object.contains("own_manifest");
  if (!is_lossless) throw NotAReport(Reason::kNoShard);
  Report report;
  report.dataset = name_in(object, "dataset");
  report.verdict = named(object.at("verdict"), Verdict::kUnverified);
  read(object, "dataset_id", report.dataset_id);
  report.own_manifest = object.at("own_manifest");
  report.sample_flags = printable(object.at("sample_flags").get<std::string>());
  if (object.contains("signed_by")) report.signed_by = object.at("signed_by");
  report.coverage = coverage_of(object.at("coverage"));
  for (const Json& each : object.at("databases")) {
    DatabaseSummary& database = report.databases.emplace_back();
    database.path = name_in(each, "path");
    read(each, "records", database.records);
    read(each, "page_size", database.page_size);
    read(each, "page_digest", database.page_digest);
  }
  for (const Json& each : object.at("containers")) {
    ContainerSummary& container = report.containers.emplace_back();
    container.path = name_in(each, "path");
    container.format = each.at("format");
    read(each, "records", container.records);
  }
  report.findings = findings_of(object.at("findings"));
  if (object.contains("shard")) {
    const Json& shard = object["shard"];
    report.shard = {{shard.at("index"), shard.at("count")},
                    shard.at("manifests"),
                    shard.at("options"),
                    shard.at("copy"),
                    shard.at("decodes")};
    if (shard.contains("details"))
      report.shard->details = std::make_shared<const ShardDetails>(details_of(shard["details"]));
  }
  return report;
}

}  // namespace

std::vector<Report> read_reports(std::string_view text) {
  if (json_nests_too_deeply(text)) throw NotAReport(Reason::kBrokenReport);
  std::vector<Report> reports;
  std::istringstream stream{std::string(text)};
  try {
    for (Json object; !(stream >> std::ws).eof();) {
      stream >> object;
      reports.push_back(report_of(object));
    }
  } catch (const Json::out_of_range&) {
    throw NotAReport(Reason::kIncompleteReport);
  } catch (const Json::exception&) {
    throw NotAReport(Reason::kBrokenReport);
  }
  if (reports.empty()) throw NotAReport(Reason::kEmptyReport);
  return reports;
}

}  // namespace dsverify::report
