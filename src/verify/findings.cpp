#include "verify/findings.hpp"

#include <algorithm>

#include "findings/causes.hpp"

namespace dsverify::verify {
namespace {

// Sort keys join names with this, after escaping any NUL in them, which keeps their order.
constexpr Bytes kSeparator("\0\0", 2);

std::string sortable(Bytes name) {
  std::string escaped;
  for (const char c : name) escaped += c == '\0' ? Bytes("\0\1", 2) : Bytes(&c, 1);
  return escaped += kSeparator;
}

std::string take_name(Bytes& key) {
  std::string name;
  for (; !key.starts_with(kSeparator); key.remove_prefix(key[0] == '\0' ? 2 : 1)) name += key[0];
  key.remove_prefix(kSeparator.size());
  return name;
}

std::array<char, 1> cause_byte(Cause cause) { return {static_cast<char>(cause)}; }
Cause cause_at(Bytes payload) { return static_cast<Cause>(load<uint8_t>(payload, 0)); }

}  // namespace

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

void Findings::keep(Finding finding) {
  const std::lock_guard lock(mutex_);
  Group& group = groups_[{finding.severity, finding.cause}];
  std::pair key(finding.path, finding.detail);
  group.shown.emplace(std::move(key), std::move(finding));
  if (group.shown.size() <= kMaxFindingsPerCause) return;
  group.shown.erase(std::prev(group.shown.end()));
  ++group.hidden;
}

void Findings::list(const BadItem& item) {
  if (!options_.on_bad_item) return;
  const std::string tree = item.key ? sortable(item.database) : "";
  bad_items_.add({sortable(item.path), tree, item.key.value_or("")}, {view(cause_byte(item.cause))});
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

void Findings::conclude(Report& report) const {
  report.verdict = verdict();
  for (const auto& [kind, group] : groups_) {
    for (const auto& [key, finding] : group.shown) report.findings.push_back(finding);
    if (group.hidden == 0) continue;
    report.findings.push_back(
        {.cause = kind.second, .severity = kind.first, .count = group.hidden, .remainder = true});
  }
}

void Findings::deliver_bad_items() const {
  std::string previous;
  for (auto cursor = bad_items_.cursor(); !cursor.done(); cursor.next()) {
    if (cursor.key() == previous) continue;
    previous = cursor.key();
    Bytes rest = previous;
    const std::string path = take_name(rest);
    if (rest.empty()) {
      options_.on_bad_item({path, cause_at(cursor.payload())});
    } else {
      const std::string tree = take_name(rest);
      options_.on_bad_item({path, cause_at(cursor.payload()), tree, rest});
    }
  }
}

Finding& RecordFindings::note(Cause cause) {
  Noted& noted = noted_.try_emplace(cause, Noted{{cause, path_}}).first->second;
  noted.only_for_records = false;
  return noted.finding;
}

Finding* RecordFindings::find(Cause cause) { return has(cause) ? &noted_.at(cause).finding : nullptr; }

void RecordFindings::blame(Cause cause, Bytes tree, Bytes key, uint64_t records, Bytes detail) {
  if (!has(cause)) noted_.emplace(cause, Noted{{cause, path_}, true});
  batch_.add({sortable(tree), key}, {view(cause_byte(cause)), view(encode(records)), detail});
  blamed_.add_if_full(batch_);
}

bool RecordFindings::has_errors() const {
  return std::any_of(noted_.begin(), noted_.end(),
                     [&](const auto& noted) { return severity(noted.first) == Severity::kError; });
}

std::vector<Cause> RecordFindings::causes() const {
  std::vector<Cause> causes;
  for (const auto& [cause, noted] : noted_) causes.push_back(cause);
  return causes;
}

bool RecordFindings::count_records() {
  blamed_.add(std::exchange(batch_, {}));
  bool listed = false;
  std::string settled;
  std::pair<std::string, Cause> previous;
  for (auto cursor = blamed_.cursor(); !cursor.done(); cursor.next()) {
    const Cause cause = cause_at(cursor.payload());
    if (cursor.key() == settled || (cursor.key() == previous.first && cause == previous.second)) continue;
    previous = {std::string(cursor.key()), cause};
    Bytes key = cursor.key();
    const std::string tree = take_name(key);
    Finding& finding = note(cause);
    finding.count = finding.count.value_or(0) + load<uint64_t>(cursor.payload(), 1);
    if (finding.examples.size() < kMaxExamples) {
      finding.examples.push_back(
          {tree, std::string(key), std::string(cursor.payload().substr(1 + sizeof(uint64_t)))});
    }
    if (severity(cause) != Severity::kError) continue;
    findings_.list({path_, cause, tree, key});
    listed = true;
    settled = cursor.key();
  }
  return listed;
}

void RecordFindings::commit() {
  const bool listed = count_records();
  for (auto& [cause, noted] : noted_) {
    if (noted.only_for_records) continue;
    noted.finding.severity = severity(cause);
    if (noted.finding.severity == Severity::kError && !listed) findings_.list({path_, cause});
    findings_.keep(std::move(noted.finding));
  }
}

Finding read_failure(std::string path, int error) {
  if (error == 0) return {Cause::kChanged, std::move(path)};
  const std::string reason =
      error == EMLINK ? "links lead to it by too many paths" : std::generic_category().message(error);
  return {error == EIO ? Cause::kReadError : Cause::kCannotRead, std::move(path), reason};
}

Finding read_failure(std::string path, const io::Gap& gap) {
  Finding finding = read_failure(std::move(path), gap.error);
  if (gap.error == 0) return finding;
  finding.offset = gap.begin;
  finding.length = gap.end - gap.begin;
  return finding;
}

}  // namespace dsverify::verify
