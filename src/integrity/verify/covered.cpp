#include "integrity/verify/covered.hpp"

namespace dsverify::verify {
namespace {

std::string_view name_of(Phase phase) {
  switch (phase) {
    case Phase::kSurvey: return "survey";
    case Phase::kSweep: return "sweep";
    case Phase::kWalk: return "walk";
    case Phase::kLayout: return "layout";
    case Phase::kDecode: return "decode";
    case Phase::kGpu: return "gpu";
  }
  return {};
}

std::string_view name_of(Limit limit) {
  switch (limit) {
    case Limit::kOnly: return "only";
    case Limit::kSample: return "sample";
    case Limit::kShard: return "shard";
    case Limit::kQuick: return "quick";
    case Limit::kFailFast: return "fail-fast";
    case Limit::kUpdate: return "update";
  }
  return {};
}

}  // namespace

std::vector<std::string> all_phase_names() {
  using enum Phase;
  return Covered{{kSurvey, kSweep, kWalk, kLayout, kDecode, kGpu}}.phase_names();
}

Covered& Covered::operator+=(const Covered& more) {
  phases.insert(more.phases.begin(), more.phases.end());
  limits.insert(more.limits.begin(), more.limits.end());
  files += more.files;
  records += more.records;
  decoded += more.decoded;
  not_decoded += more.not_decoded;
  clips += more.clips;
  databases.insert(databases.end(), more.databases.begin(), more.databases.end());
  containers.insert(containers.end(), more.containers.begin(), more.containers.end());
  accounts.insert(accounts.end(), more.accounts.begin(), more.accounts.end());
  annotations.insert(more.annotations.begin(), more.annotations.end());
  leaks.insert(leaks.end(), more.leaks.begin(), more.leaks.end());
  return *this;
}

std::vector<std::string> Covered::phase_names() const {
  std::vector<std::string> names;
  for (const Phase phase : phases) names.emplace_back(name_of(phase));
  return names;
}

void Covered::fill_in(Report& report) const {
  report.coverage.annotations.assign(annotations.begin(), annotations.end());
  Coverage& coverage = report.coverage;
  coverage.phases = phase_names();
  for (const Limit limit : limits) coverage.limited_by.emplace_back(name_of(limit));
  coverage.complete = limits.empty();
  coverage.files = files;
  coverage.records = records;
  coverage.decoded = decoded;
  coverage.not_decoded = not_decoded;
  coverage.videos = clips;
  report.databases = databases;
  report.containers = containers;
  report.leaks = leaks;
}

}  // namespace dsverify::verify
