#include "integrity/verify/compare.hpp"

#include <atomic>

#include "core/base/parallel.hpp"

namespace dsverify::verify {
namespace {

using container::Damage;
using Kind = container::RecordState::Kind;

void blame_tree(const manifest::Reader& reader, const manifest::Tree& tree, Cause cause,
                FileFindings& findings) {
  for (manifest::RecordReader records(reader, tree); !records.done();) {
    const std::string key(records.key());
    uint64_t count = 0;
    for (; !records.done() && records.key() == key; records.next()) ++count;
    findings.blame(cause, tree.name, key, count);
  }
}

// How one key's records, one unless the tree has duplicates, stand to the manifest's.
struct KeyTally {
  uint64_t absent = 0;
  uint64_t surplus = 0;
  uint64_t out_of_reach = 0;  // right, but not where a lookup goes
  bool zeroed = false;
  container::Loss loss = container::Loss::kNone;
};

// Whether the record was read, and is the manifest's.
bool is_plain_match(const container::RecordCursor& found, const manifest::RecordReader& expected) {
  const container::RecordState& record = found.state();
  return !expected.done() && record.kind == Kind::kRead && !record.misplaced &&
         found.key() == expected.key() && record.digest == from_raw_bytes<hash::Sha256>(expected.digest());
}

// The common case, which threads can share: the same trees hold just the same records. False says nothing.
bool all_match_plainly(const container::Walk& walk, const manifest::Reader& reader,
                       const std::vector<manifest::Tree>& listed) {
  const std::vector<container::Records::Part> parts = walk.records->parts();
  if (parts.size() == 1 ||
      !std::ranges::equal(walk.trees, listed, {}, &container::Tree::name, &manifest::Tree::name))
    return false;
  std::atomic<uint64_t> matches = 0;
  std::atomic<bool> differs = false;
  parallel::for_each_index(parts.size(), [&](size_t i) {
    uint64_t count = 0;
    for (container::RecordCursor found(*walk.records, parts[i]); !found.done() && !differs;) {
      const uint32_t tree = found.tree();
      manifest::RecordReader expected(reader, listed.at(tree));
      expected.skip_to(found.key());
      for (; found.in_tree(tree) && is_plain_match(found, expected); found.next(), expected.next()) ++count;
      if (found.in_tree(tree)) differs = true;
    }
    matches += count;
  });
  uint64_t listed_count = 0;
  for (const manifest::Tree& tree : listed) {
    for (const manifest::RecordBlock& block : tree.blocks) listed_count += block.records;
  }
  return !differs && matches == listed_count;
}

class TreeComparison {
 public:
  TreeComparison(container::RecordCursor& found, uint32_t index, manifest::RecordReader& expected,
                 const Damage& damage)
      : found_(found), index_(index), expected_(expected), damage_(damage) {}

  void run(Bytes tree_name, bool check_reach, FileFindings& findings) {
    for (skip_trusted(); found_.in_tree(index_) || !expected_.done(); skip_trusted()) {
      if (pass_plain_match()) continue;
      const bool found_first = found_.in_tree(index_) && (expected_.done() || found_.key() < expected_.key());
      key_ = found_first ? found_.key() : expected_.key();
      const KeyTally tally = tally_key();
      const uint64_t count = std::max({tally.absent, tally.surplus, tally.out_of_reach, uint64_t{1}});
      if (const std::optional<Cause> cause = judge(tally, check_reach))
        findings.blame(*cause, tree_name, key_, count);
    }
  }

 private:
  bool expecting() const { return !expected_.done() && expected_.key() == key_; }

  // It takes a fraction of a tally's time.
  bool pass_plain_match() {
    if (!found_.in_tree(index_) || !is_plain_match(found_, expected_)) return false;
    matched_key_ = found_.key();
    matched_digest_ = found_.state().digest;
    found_.next();
    expected_.next();
    return true;
  }

  bool is_trusted(Bytes key) const {
    return trusted_until_ && (trusted_until_->empty() || key < *trusted_until_);
  }

  // As far as the next key that the walk has something to say about.
  void skip_trusted() {
    if (expected_.done() || !is_trusted(expected_.key())) return;
    const bool found_sooner = found_.in_tree(index_) && is_trusted(found_.key());
    if (found_sooner || !trusted_until_->empty())
      return expected_.skip_to(found_sooner ? found_.key() : Bytes(*trusted_until_));
    expected_.skip_all();
  }

  KeyTally tally_key() {
    KeyTally tally;
    std::optional<hash::Sha256> matched = key_ == matched_key_ ? matched_digest_ : std::nullopt;
    bool unchanged = false;
    for (; found_.in_tree(index_) && found_.key() == key_; found_.next()) {
      const container::RecordState record = found_.state();
      if (record.kind == Kind::kTrusted) {
        trusted_until_ = found_.gap_limit();
        continue;
      }
      if (record.kind == Kind::kGap) {
        gap_loss_ = record.loss;
        gap_limit_ = found_.gap_limit();
        continue;
      }
      if (record.kind == Kind::kLost) {
        tally.loss = std::max(tally.loss, record.loss);
        continue;
      }
      if (record.kind == Kind::kRead) {
        for (; expecting() && expected_.digest() < view(record.digest); expected_.next()) ++tally.absent;
      }
      if (expecting() && (record.kind == Kind::kUnchanged || expected_.digest() == view(record.digest))) {
        unchanged = record.kind == Kind::kUnchanged;
        matched = from_raw_bytes<hash::Sha256>(expected_.digest());
        tally.out_of_reach += record.misplaced ? 1 : 0;
        expected_.next();
      } else if (matched != record.digest && !(unchanged && record.kind == Kind::kUnchanged)) {
        // A second sighting of a sound record, through a wrong pointer, is no fault of the record's.
        ++tally.surplus;
        tally.zeroed = tally.zeroed || record.offset + record.size > damage_.zeros_from;
      }
    }
    for (; expecting(); expected_.next()) ++tally.absent;
    // A reader finds the right record there, whatever else a wrong pointer leads to.
    if (is_trusted(key_)) tally.absent = tally.out_of_reach = 0;
    return tally;
  }

  std::optional<Cause> judge(const KeyTally& tally, bool check_reach) const {
    if (tally.loss != container::Loss::kNone) return damage_.cause_of(tally.loss);
    if (tally.zeroed) return damage_.broken;
    if (tally.absent != 0 && tally.surplus != 0) return damage_.corrupt;
    if (tally.absent != 0) {
      const bool in_gap = gap_loss_ != container::Loss::kNone && (gap_limit_.empty() || key_ < gap_limit_);
      return in_gap ? damage_.cause_of(gap_loss_) : damage_.missing;
    }
    if (tally.surplus != 0) return damage_.extra;
    if (tally.out_of_reach != 0 && check_reach) return Cause::kKeyOrder;
    return std::nullopt;
  }

  container::RecordCursor& found_;
  uint32_t index_;
  manifest::RecordReader& expected_;
  const Damage& damage_;
  std::string key_;
  std::string matched_key_;  // of the last plain match
  std::optional<hash::Sha256> matched_digest_;
  container::Loss gap_loss_ = container::Loss::kNone;
  std::string gap_limit_;
  std::optional<std::string> trusted_until_;  // empty for the end
};

void note_tree(FileFindings& findings, Cause cause, const std::string& name) {
  std::vector<Example>& examples = findings.note(cause).examples;
  if (examples.size() < kMaxExamples) examples.push_back({"", name});
}

// Says whether they are the same.
bool compare_flags(const manifest::Tree& expected, const container::Tree& found, FileFindings& findings) {
  const uint16_t flags = found.flags;
  if (flags != expected.flags && !findings.has(Cause::kTreeFlags)) {
    Finding& finding = findings.note(Cause::kTreeFlags);
    finding.detail = found.name;
    finding.expected = expected.flags;
    finding.actual = flags;
  }
  // Under changed flags, keys are out of order through no fault of their own.
  if (flags != expected.flags) findings.withdraw(Cause::kKeyOrder);
  return flags == expected.flags;
}

}  // namespace

void compare_records(const container::Walk& walk, const manifest::Reader& reader,
                     const manifest::Container& expected, const Damage& damage, FileFindings& findings) {
  const std::vector<manifest::Tree> listed_trees = reader.trees(expected);
  if (all_match_plainly(walk, reader, listed_trees)) {
    for (size_t i = 0; i < listed_trees.size(); ++i) compare_flags(listed_trees[i], walk.trees[i], findings);
    return;
  }
  const container::Loss main_loss = walk.trees[0].loss;
  container::RecordCursor found(*walk.records);
  auto listed = listed_trees.begin();
  for (uint32_t index = 0; index < walk.trees.size() || listed != listed_trees.end();) {
    if (index == walk.trees.size() ||
        (listed != listed_trees.end() && listed->name < walk.trees[index].name)) {
      const bool lost = main_loss != container::Loss::kNone;
      if (listed->blocks.empty() && !lost) note_tree(findings, Cause::kTreeMissing, listed->name);
      blame_tree(reader, *listed++, lost ? damage.cause_of(main_loss) : Cause::kRecordMissing, findings);
      continue;
    }
    const container::Tree& tree = walk.trees[index];
    const manifest::Tree unlisted;
    const bool is_listed = listed != listed_trees.end() && listed->name == tree.name;
    const manifest::Tree& counterpart = is_listed ? *listed++ : unlisted;
    if (!is_listed && !found.in_tree(index)) note_tree(findings, Cause::kTreeExtra, tree.name);
    const bool same_flags = is_listed && compare_flags(counterpart, tree, findings);
    manifest::RecordReader records(reader, counterpart);
    TreeComparison(found, index++, records, damage).run(tree.name, tree.order_known && same_flags, findings);
  }
}

void blame_all_records(const manifest::Reader& reader, const manifest::Container& expected, Cause cause,
                       FileFindings& findings) {
  for (const manifest::Tree& tree : reader.trees(expected)) blame_tree(reader, tree, cause, findings);
}

void blame_absent_values(const container::Walk& walk, const manifest::Reader& reader,
                         const manifest::Container& expected, Cause cause, const std::string& tmp_dir,
                         FileFindings& findings) {
  enum Side : uint8_t { kListed, kFound };
  using Values = io::Sorter<hash::Sha256, Bytes, Side>;
  Values values(tmp_dir);
  Values::Batch batch;
  for (const manifest::Tree& tree : reader.trees(expected)) {
    for (manifest::RecordReader listed(reader, tree); !listed.done();
         listed.next(), values.add_if_full(batch))
      batch.add(from_raw_bytes<hash::Sha256>(listed.digest()), listed.key(), kListed);
  }
  for (container::RecordCursor found(*walk.records); !found.done(); found.next(), values.add_if_full(batch)) {
    if (found.state().kind == Kind::kRead) batch.add(found.state().digest, found.key(), kFound);
  }
  values.add(std::move(batch));

  for (Values::Cursor cursor = values.cursor(); !cursor.done();) {
    // Of equal values, those that kept their keys are sound, and so are as many more as have moved.
    std::vector<std::string> unmatched;
    size_t moved = 0;
    for (const hash::Sha256 digest = std::get<0>(cursor.entry());
         !cursor.done() && std::get<0>(cursor.entry()) == digest; cursor.next()) {
      const auto& [same_digest, key, side] = cursor.entry();
      if (side == kListed) {
        unmatched.emplace_back(key);
      } else if (!unmatched.empty() && unmatched.back() == key) {
        unmatched.pop_back();
      } else {
        ++moved;
      }
    }
    for (size_t i = 0; i + moved < unmatched.size(); ++i) findings.blame(cause, "", unmatched[i]);
  }
}

}  // namespace dsverify::verify
