#include "integrity/verify/own_rules.hpp"

#include "core/base/parallel.hpp"

namespace dsverify::verify {
namespace {

using container::Damage;
using Kind = container::RecordState::Kind;

// Consumes the entries of one key.
void blame_key(container::RecordCursor& cursor, const container::Tree& tree, const Damage& damage,
               FileFindings& findings) {
  const uint32_t index = cursor.tree();
  const std::string key(cursor.key());
  std::optional<Cause> cause;
  bool reachable = false;
  bool misplaced = false;
  for (; cursor.in_tree(index) && cursor.key() == key; cursor.next()) {
    const container::RecordState record = cursor.state();
    if (record.kind == Kind::kGap) continue;
    if (record.kind == Kind::kLost) cause = damage.cause_of(record.loss);
    if (record.suspect) cause = damage.broken;
    if (record.fails_checksum) cause = damage.corrupt;
    (record.misplaced ? misplaced : reachable) = true;
  }
  if (misplaced && !reachable && tree.order_known) cause = cause.value_or(Cause::kKeyOrder);
  if (cause) findings.blame(*cause, tree.name, key);
}

// Blames the records that structure shows to be lost, and counts those whose keys went with their pages.
// Returns how many records there should be.
uint64_t blame_losses(const container::Walk& walk, FileFindings& findings) {
  const Damage& damage = walk.damage;
  for (container::RecordCursor cursor(*walk.records); !cursor.done();) {
    blame_key(cursor, walk.trees[cursor.tree()], damage, findings);
  }
  container::Loss worst = container::Loss::kNone;
  uint64_t promised = 0;
  for (const container::Tree& tree : walk.trees) {
    worst = std::max(worst, tree.loss);
    promised += tree.entries;
  }
  promised -= std::min<uint64_t>(promised, walk.trees.size() - 1);
  if (worst == container::Loss::kNone || promised <= walk.record_count) return walk.record_count;
  findings.note(damage.cause_of(worst)).count = promised - walk.record_count;
  return promised;
}

}  // namespace

Walked walk_before_judge(Exam& exam, Judge& judge, container::WalkPlan plan) {
  std::unique_ptr<RecordJudge> record_judge = judge.judge_of(exam.subject(), exam.loaded());
  record_judge->join(plan, exam.file());
  Examined examined{.phases = {Phase::kWalk}, .keys_known = true};
  if (plan.visit) examined.phases.insert(Phase::kDecode);
  return {exam.subject().survey.container->walk(exam.file(), plan), std::move(record_judge), examined};
}

void apply_own_rules(Exam& exam, Walked& walked) {
  const container::Walk& walk = walked.walk;
  FileFindings& findings = exam.findings();
  findings.add(walk.notes);
  const bool whole = walk.sound && !exam.file().failure();
  const bool intact = whole && !walk.notes.has(Cause::kKeyOrder);
  walked.examined.records = intact ? walk.record_count : blame_losses(walk, findings);
  if (whole) walked.examined.samples = walk.samples;
  walked.has_every_key = whole && !findings.has_errors();
  walked.judge->conclude_decoding(exam.file(), walk, findings);
}

void apply_layout(Exam& exam, Walked& walked) {
  if (!walked.has_every_key) return;
  walked.examined.phases.insert(Phase::kLayout);
  walked.judge->conclude_layout(exam.file(), walked.walk, exam.findings());
}

void load_while_reading(Exam& exam, Judge& judge, std::set<Phase>& phases,
                        const std::function<void()>& read) {
  const Item& item = exam.subject().item;
  if (item.loader == nullptr || exam.subject().has_wrong_size()) return read();
  Verdicts verdicts;
  parallel::both(read, [&] { judge.judge_large_file(item, exam.file(), verdicts); });
  phases.insert(judge.phase_of(item));
  if (exam.findings().has_errors() || exam.file().failure()) return;
  for (const auto& [finding, excused] : verdicts) {
    exam.findings().note(finding.cause) = finding;
    if (excused) exam.findings().excuse(finding.cause);
  }
}

Examined check_by_own_rules(Exam& exam, Judge& judge) {
  Walked walked = walk_before_judge(exam, judge, exam.plan());
  apply_own_rules(exam, walked);
  apply_layout(exam, walked);
  return walked.examined;
}

}  // namespace dsverify::verify
