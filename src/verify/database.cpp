// The sweep and the walk of one database.
#include "verify/database.hpp"

#include "base/parallel.hpp"
#include "container/lmdb/liblmdb.hpp"
#include "content/contents.hpp"
#include "verify/compare.hpp"

namespace dsverify::verify {
namespace {

bool sound(const lmdb::Head& head, const lmdb::Walk& walk) {
  return !head.faults && !walk.structure && !walk.cut;
}

bool compacted(const lmdb::Meta& meta) {
  return meta.commit == 1 && meta.free.root == lmdb::kNoPage && meta.main.root == meta.last_page;
}

// Feeds a RecordsDigest or a RecordWriter.
void pass_records(const lmdb::Walk& walk, auto& sink) {
  container::RecordCursor cursor(*walk.records);
  for (uint32_t index = 0; index < walk.trees.size(); ++index) {
    const container::Tree& tree = walk.trees[index];
    sink.add_tree(tree.name, tree.flags);
    for (; cursor.in_tree(index); cursor.next()) {
      const container::RecordState record = cursor.state();
      if (record.kind == container::RecordState::Kind::kRead) sink.add_record(cursor.key(), record.digest);
    }
  }
}

hash::Sha256 digest_records(const lmdb::Walk& walk) {
  manifest::RecordsDigest digest;
  pass_records(walk, digest);
  return digest.finish();
}

void write_records(const lmdb::Walk& walk, manifest::Writer& writer, manifest::Database& database) {
  manifest::RecordWriter records(writer);
  pass_records(walk, records);
  database.index = records.finish();
  database.records = records.count();
}

}  // namespace

void Database::check(const CheckOptions& options) {
  conclude([&](const io::File& file) {
    if (expected_ == nullptr) {
      if (head_.state == lmdb::Head::State::kWalkable) walk_alone(file, {operation_.kernel});
      return;
    }
    const bool consulted = consult(operation_, item_.manifest->path, [&] {
      if (!recognised()) {
        walked_ = !expected_->opaque;
        if (walked_)
          blame_all_records(*item_.manifest->reader, *expected_, findings_.causes().front(), findings_);
      } else if (expected_->opaque || head_.state == lmdb::Head::State::kOpaque) {
        check_pages_only(file, options);
      } else {
        check_against_manifest(file, options);
      }
    });
    if (!consulted && !walked_ && head_.state == lmdb::Head::State::kWalkable)
      walk_alone(file, {operation_.kernel});
  });
}

void Database::check_pages_only(const io::File& file, const CheckOptions& options) {
  const manifest::Pages& pages = *item_.expected->pages;
  const ExtentMap map = sweep(operation_, file, pages.covered, ours_, item_.manifest->reader->extents(pages),
                              options.hash, options.fail_fast);
  if (map.all_match()) return excuse_as_source([](Cause) { return true; });
  if (!findings_.has_errors() && !file.failure()) map.locate(findings_.note(Cause::kPagesCorrupt));
}

void Database::check_against_manifest(const io::File& file, const CheckOptions& options) {
  const manifest::Pages& pages = *item_.expected->pages;
  const std::vector<hash::ExtentDigest> expected = item_.manifest->reader->extents(pages);
  if (options.records || operation_.decoding.asked || !same_meta())
    return walk_and_compare(file, options, expected);

  extents_ = sweep(operation_, file, pages.covered, ours_, expected, options.hash, options.fail_fast);
  if (extents_->all_match()) return excuse_as_source([](Cause) { return true; });
  if (options.fail_fast) {
    // Take the rest on trust and see whether this one extent holds an error. If it does not, start over.
    FileFindings trial(operation_.findings, path(), operation_.io.tmp_dir);
    compare_what_differs(file, trial);
    for (const Cause cause : trial.causes()) {
      if (item_.ignores(cause)) trial.excuse(cause);
    }
    if (trial.has_errors()) {
      operation_.limited_by("fail-fast");
    } else {
      operation_.plan(pages.covered);
      extents_ = sweep(operation_, file, pages.covered, ours_, expected, options.hash, false);
    }
  }
  walk_and_compare(file, options, expected);
}

void Database::compare_what_differs(const io::File& file, FileFindings& findings) const {
  container::WalkPlan plan{.kernel = operation_.kernel, .hash_records = true};
  skip_what_matches(plan);
  const lmdb::Walk walk = lmdb::walk(file, head_, plan);
  compare_records(walk, *item_.manifest->reader, *expected_, diagnose(file, head_, walk, findings), findings);
}

void Database::walk_and_compare(const io::File& file, const CheckOptions& options,
                                std::span<const hash::ExtentDigest> expected) {
  const uint64_t covered = item_.expected->pages->covered;
  container::WalkPlan plan{.kernel = operation_.kernel, .hash_records = true};
  std::vector<hash::ExtentDigest> found;
  if (!extents_) confine(plan);
  if (extents_) {
    skip_what_matches(plan);
  } else if (same_meta() && file.size() >= covered) {
    operation_.ran(Phase::kSweep);
    found.resize(expected.size());
    plan.extents = found;
    plan.extents_length = covered;
    plan.extent_algorithms = algorithms_for(options.hash);
  }
  Contents contents(operation_, path(), plan);
  const lmdb::Walk walk = lmdb::walk(file, head_, plan);
  walked_ = true;
  if (!found.empty()) extents_ = compare_extents(covered, ours_, expected, found, options.hash);

  // Values that start outside our part were not read, and a difference inside it may be theirs.
  if (plan.wanted && extents_ && !extents_->all_match()) compare_what_differs(file, findings_);
  compare_records(walk, *item_.manifest->reader, *expected_, diagnose(file, head_, walk, findings_),
                  findings_);
  finish_walk(file, walk);
  // Keys that the manifest has are those of a source that passed, and others have been reported.
  if (options.records && !findings_.has_errors() && !file.failure())
    contents.conclude_layout(file, walk, findings_);
  contents.conclude_decoding(file, walk, findings_);
  if (extents_ && extents_->all_match()) return excuse_as_source([](Cause) { return true; });
  excuse_as_source([](Cause cause) { return has_trait(cause, trait::kExcusable); });
  if (!file.failure()) explain_difference(walk);
}

// The bytes are not the manifest's. Sees to it that some finding says why.
void Database::explain_difference(const lmdb::Walk& walk) {
  const std::vector<Cause> causes = findings_.causes();
  const bool records_differ = std::any_of(causes.begin(), causes.end(),
                                          [](Cause cause) { return has_trait(cause, trait::kExplains); });
  if (records_differ) return;
  if (same_commit() && !same_meta() &&
      (!head_.meta.laid_out_unlike(expected_->meta) || walk.leaked_pages != 0)) {
    return note_faults(findings_, Cause::kStructure,
                       lmdb::compare_metas(head_.meta_page, expected_->meta, head_.meta));
  }
  if (findings_.has_errors()) return;
  if (!same_meta()) {
    findings_.note(compacted(head_.meta) ? Cause::kCompacted : Cause::kRewritten);
    return;
  }
  // In an order that cannot be checked, a changed separator would pass for unused space.
  const bool order_proven =
      !walk.key_order && std::all_of(walk.trees.begin(), walk.trees.end(),
                                     [](const container::Tree& tree) { return tree.order_known; });
  Finding& finding = findings_.note(order_proven ? Cause::kUnusedSpaceDiffers : Cause::kOrderUnproven);
  if (extents_) extents_->locate(finding);
}

void Database::walk_alone(const io::File& file, container::WalkPlan plan, std::vector<Pass> if_sound) {
  confine(plan);
  Contents contents(operation_, path(), plan);
  const lmdb::Walk walk = lmdb::walk(file, head_, plan);
  walked_ = true;
  const Damage damage = diagnose(file, head_, walk, findings_);
  const bool intact = sound(head_, walk) && !walk.key_order && !file.failure();
  summary_.records = intact ? walk.record_count : blame_losses(walk, damage, findings_);
  finish_walk(file, walk);
  const bool has_every_key = sound(head_, walk) && !file.failure() && !findings_.has_errors();
  contents.conclude_decoding(file, walk, findings_);
  std::vector<Pass> passes = findings_.has_errors() ? std::vector<Pass>{} : std::move(if_sound);
  if (has_every_key)
    passes.emplace_back([&](const lmdb::Walk&) { contents.conclude_layout(file, walk, findings_); });
  parallel::for_each_index(passes.size(), [&](size_t i) { passes[i](walk); });
}

void Database::skip_what_matches(container::WalkPlan& plan) const {
  plan.unchanged = [this](uint64_t offset, uint64_t size) { return extents_->matches(offset, size); };
  plan.trust_ranges = !item_.ignores(Cause::kKeyOrder) && !item_.ignores(Cause::kStructure) &&
                      !item_.ignores(Cause::kTruncated);
  plan.has_named_trees = item_.manifest->reader->trees(*expected_).size() > 1;
}

void Database::confine(container::WalkPlan& plan) const {
  if (operation_.portion.whole()) return;
  plan.wanted = [this](uint64_t offset) {
    return ours_[std::min(offset / hash::kExtentSize, ours_.size() - 1)];
  };
}

void Database::finish_walk(const io::File& file, const lmdb::Walk& walk) {
  operation_.ran(Phase::kWalk);
  // Under changed flags, keys are out of order through no fault of their own.
  if (!findings_.has(Cause::kTreeFlags)) note_faults(findings_, Cause::kKeyOrder, walk.key_order);
  if (!sound(head_, walk) || file.failure()) return;
  if (walk.record_count == 0 && walk.counted_all) findings_.note(Cause::kEmptyDatabase);
  if (walk.leaked_pages != 0 && !findings_.has(Cause::kTruncated))
    findings_.note(Cause::kLeakedPages).actual = walk.leaked_pages;
  if (!lmdb::is_native(head_.format) || findings_.has(Cause::kTruncated) || file.changed()) return;
  const lmdb::Opinion opinion = lmdb::ask_liblmdb(*file.local_path(), head_);
  note_faults(findings_, Cause::kStructure, opinion.disagreements);
  if (opinion.refusal.empty()) return;
  findings_.note(opinion.out_of_resources ? Cause::kLiblmdbNotAsked : Cause::kRefusedByLiblmdb).detail =
      opinion.refusal;
}

manifest::Entry Database::describe(manifest::Writer* writer) {
  manifest::Entry entry{item_.file->path};
  conclude([&](const io::File& file) {
    if (!recognised()) return;
    entry.size = file.size();
    entry.database = std::make_unique<manifest::Database>(manifest::Database{
        head_.format, head_.page_size, head_.meta, head_.state == lmdb::Head::State::kOpaque, 0, {}});
    const uint64_t covered = head_.covered(file.size());
    std::vector<hash::ExtentDigest> extents;
    if (entry.database->opaque) {
      extents = digest_extents(operation_, file, covered);
      entry.digest = hash::page_digest(extents, covered);
    } else {
      std::vector<Pass> passes = {[&](const lmdb::Walk& walk) { entry.digest = digest_records(walk); }};
      if (writer != nullptr) {
        extents.resize(hash::extent_count(covered));
        passes.emplace_back([&](const lmdb::Walk& walk) { write_records(walk, *writer, *entry.database); });
      }
      walk_alone(file, {operation_.kernel, true, extents, extents.empty() ? 0 : covered}, std::move(passes));
      if (findings_.has_errors()) return;
    }
    if (writer == nullptr) return;
    operation_.ran(Phase::kSweep);
    entry.pages = std::make_unique<manifest::Pages>(writer->add_pages(extents, covered));
    summary_.page_digest = hash::labelled(entry.pages->digest);
  });
  return entry;
}

}  // namespace dsverify::verify
