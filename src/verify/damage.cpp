#include "verify/damage.hpp"

namespace dsverify::verify {
namespace {

using Kind = container::RecordState::Kind;

// Where the zeros that end the first `length` bytes begin.
uint64_t start_of_zeros(const io::Source& file, uint64_t length) {
  while (length > 0) {
    const uint64_t begin = round_down(length - 1, kMiB);
    const io::Chunk chunk = file.read(begin, length - begin);
    if (!chunk.whole()) return length;
    if (!all_zero(chunk.bytes())) return begin + chunk.bytes().find_last_not_of('\0') + 1;
    length = begin;
  }
  return 0;
}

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
    (record.misplaced ? misplaced : reachable) = true;
  }
  if (misplaced && !reachable && tree.order_known) cause = cause.value_or(Cause::kKeyOrder);
  if (cause) findings.blame(*cause, tree.name, key);
}

}  // namespace

void note_faults(FileFindings& findings, Cause cause, const lmdb::Faults& faults) {
  if (!faults) return;
  Finding& finding = findings.note(cause);
  finding.faults = faults.count;
  finding.page = faults.first.page;
  finding.detail = faults.first.rule;
  finding.expected = faults.first.expected;
  finding.actual = faults.first.actual;
}

Damage diagnose(const io::Source& file, const lmdb::Head& head, const lmdb::Walk& walk,
                FileFindings& findings) {
  Damage damage;
  if (const std::optional<io::Gap> gap = file.failure()) damage.unreadable = read_failure("", *gap).cause;
  if (walk.cut) {
    Finding& cut = findings.note(Cause::kTruncated);
    cut.expected = head.used_length();
    cut.actual = file.size();
  }
  lmdb::Faults faults = head.faults;
  faults.add(walk.structure);
  if (faults) {
    // Values may be zeros. Only a header that should be among them proves the tail to be damage.
    const uint64_t length = head.covered(file.size());
    const uint64_t zeros = start_of_zeros(file, length);
    if (length - zeros >= head.page_size && faults.first.page >= zeros / head.page_size) {
      damage.broken = Cause::kZeroedTail;
      damage.zeros_from = zeros;
    }
  }
  note_faults(findings, damage.broken, faults);
  if (Finding* tail = findings.find(Cause::kZeroedTail)) {
    tail->offset = damage.zeros_from;
    tail->length = head.covered(file.size()) - damage.zeros_from;
  }
  return damage;
}

uint64_t blame_losses(const lmdb::Walk& walk, const Damage& damage, FileFindings& findings) {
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

}  // namespace dsverify::verify
