#include "core/findings/findings.hpp"

#include <algorithm>

#include "core/findings/causes.hpp"

namespace dsverify {

Severity Findings::severity(Cause cause, bool excused) const {
  const Severity severity = severity_of(cause);
  const bool ignored =
      excused || std::count(options_.ignore.begin(), options_.ignore.end(), code(cause)) != 0;
  return ignored && severity != Severity::kUnverified ? Severity::kNote : severity;
}

void Findings::add(Finding finding, bool excused) {
  finding.severity = severity(finding.cause, excused);
  if (finding.severity == Severity::kError && !finding.path.empty()) list({finding.path, finding.cause});
  keep(std::move(finding));
}

void Findings::add_for_files(Finding finding, const std::vector<std::string>& files) {
  finding.severity = severity(finding.cause);
  if (finding.severity == Severity::kError) {
    for (const std::string& path : files) list({path, finding.cause});
  }
  keep(std::move(finding));
}

void Findings::restore(Finding finding) {
  if (!finding.remainder) return keep(std::move(finding));
  const std::lock_guard lock(mutex_);
  groups_[{finding.severity, rank_of(finding.cause)}].hidden += finding.count.value_or(0);
}

void Findings::keep(Finding finding) {
  const std::lock_guard lock(mutex_);
  if (on_finding) on_finding(finding);
  Group& group = groups_[{finding.severity, rank_of(finding.cause)}];
  std::tuple key(finding.path, finding.reason, finding.detail);
  group.shown.emplace(std::move(key), std::move(finding));
  if (group.shown.size() <= kMaxFindingsPerCause) return;
  group.shown.erase(std::prev(group.shown.end()));
  ++group.hidden;
}

void Findings::list(const BadItem& item) {
  if (!options_.on_bad_item) return;
  bad_items_.add_one(item.path, item.key ? 1 : 0, item.database, item.key.value_or(""), rank_of(item.cause));
}

void Findings::withdraw_all() {
  const std::lock_guard lock(mutex_);
  groups_.clear();
  withdrawn_ = true;
}

Verdict Findings::verdict() const {
  const std::lock_guard lock(mutex_);
  const auto any = [&](Severity severity) {
    return std::any_of(groups_.begin(), groups_.end(),
                       [&](const auto& group) { return group.first.first == severity; });
  };
  if (any(Severity::kError) || (options_.strict && any(Severity::kWarning))) return Verdict::kDamaged;
  return any(Severity::kUnverified) ? Verdict::kUnverified : Verdict::kOk;
}

bool Findings::damaged() const { return verdict() == Verdict::kDamaged; }

bool Findings::clean() const { return verdict() == Verdict::kOk; }

uint64_t Findings::count_of_faults() const {
  const std::lock_guard lock(mutex_);
  uint64_t count = 0;
  for (const auto& [kind, group] : groups_) {
    if (kind.first < Severity::kWarning) count += group.shown.size() + group.hidden;
  }
  return count;
}

std::vector<Finding> Findings::shown() const {
  const std::lock_guard lock(mutex_);
  std::vector<Finding> findings;
  for (const auto& [kind, group] : groups_) {
    for (const auto& [key, finding] : group.shown) findings.push_back(finding);
    if (group.hidden == 0) continue;
    findings.push_back({.cause = cause_of_rank(kind.second),
                        .severity = kind.first,
                        .count = group.hidden,
                        .remainder = true});
  }
  return findings;
}

void Findings::for_each_bad_item(const std::function<void(const BadItem&)>& on_item) const {
  if (withdrawn_) return;
  std::optional<Location> previous;
  for (auto cursor = bad_items_.cursor(); !cursor.done(); cursor.next()) {
    const auto& [path, is_record, tree, key, rank] = cursor.entry();
    const Location location{path, tree, is_record != 0 ? std::optional<std::string>(key) : std::nullopt};
    if (std::exchange(previous, location) != location)
      on_item({path, cause_of_rank(rank), tree, location.key});
  }
}

Finding read_failure(std::string path, int error) {
  if (error == 0) return {Cause::kChanged, std::move(path)};
  if (error == EMLINK) return finding_with(Cause::kCannotRead, path, {Reason::kTooManyPaths});
  return {error == EIO ? Cause::kReadError : Cause::kCannotRead, std::move(path),
          std::generic_category().message(error)};
}

Finding read_failure(std::string path, const io::Gap& gap) {
  Finding finding = read_failure(std::move(path), gap.error);
  if (gap.error == 0) return finding;
  finding.offset = gap.begin;
  finding.length = gap.end - gap.begin;
  return finding;
}

void Profile::Copies::add(const Location& location) {
  ++count;
  if (locations.size() == kMaxExamples && locations.back() < location) return;
  locations.insert(std::ranges::upper_bound(locations, location), location);
  locations.resize(std::min(locations.size(), kMaxExamples));
}

void add_example(Finding& finding, std::string name, const Remark& remark) {
  finding.count = finding.count.value_or(0) + 1;
  if (finding.examples.size() < kMaxExamples)
    finding.examples.push_back({"", std::move(name), remark.detail, remark.reason});
}

}  // namespace dsverify
