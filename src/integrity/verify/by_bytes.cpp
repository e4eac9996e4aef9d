#include "integrity/verify/by_bytes.hpp"

#include "formats/container/sequence.hpp"
#include "integrity/verify/compare.hpp"
#include "integrity/verify/own_rules.hpp"

namespace dsverify::verify {
namespace {

using container::RecordState;

// How many of the extents that lie wholly inside the value differ.
uint64_t differing_inside(const RecordState& record, const std::vector<bool>& differing) {
  if (record.kind != RecordState::Kind::kUnchanged || record.offset == container::kNotStored) return 0;
  uint64_t count = 0;
  const uint64_t end = (record.offset + record.size) / hash::kExtentSize;
  for (uint64_t extent = hash::extent_count(record.offset); extent < end; ++extent)
    count += differing[extent] ? 1U : 0U;
  return count;
}

// Under a manifest with no digests of records. A value is surely wrong if it holds a whole extent that
// differs; but if others may be wrong too, it is the file that is named.
void blame_by_extents(const container::Walk& walk, const ExtentMap& extents, FileFindings& findings) {
  const std::vector<bool> differing = extents.differing();
  uint64_t explained = 0;
  for (container::RecordCursor cursor(*walk.records); !cursor.done(); cursor.next())
    explained += differing_inside(cursor.state(), differing);
  if (explained != static_cast<uint64_t>(std::count(differing.begin(), differing.end(), true))) return;
  for (container::RecordCursor cursor(*walk.records); !cursor.done(); cursor.next()) {
    if (differing_inside(cursor.state(), differing) != 0)
      findings.blame(Cause::kFileCorrupt, "", cursor.key());
  }
}

void blame_cut_records(const container::Walk& walk, FileFindings& findings) {
  for (container::RecordCursor cursor(*walk.records); !cursor.done(); cursor.next()) {
    if (cursor.state().loss == container::Loss::kCut) findings.blame(Cause::kFileTruncated, "", cursor.key());
  }
}

bool has_digests(const manifest::Reader& reader, const manifest::Container& listed) {
  const std::vector<manifest::Tree> trees = reader.trees(listed);
  return !trees.empty() && !trees[0].blocks.empty();
}

// Reads the whole of a file that differs, whichever part of it is ours.
void name_records(Exam& exam, Examined& examined) {
  const Subject& subject = exam.subject();
  FileFindings& findings = exam.findings();
  const Cause cause = findings.has(Cause::kFileTruncated) ? Cause::kFileTruncated : Cause::kFileCorrupt;
  const container::Survey survey = subject.format->survey(exam.file(), std::nullopt);
  const manifest::Container* listed = subject.listed();
  if (listed != nullptr && listed->records != 0 && !has_digests(*subject.item.manifest->reader, *listed))
    return;
  examined.keys_known = listed != nullptr;
  if (survey.access != container::Access::kRecords) {
    if (listed != nullptr) blame_all_records(*subject.item.manifest->reader, *listed, cause, findings);
    return;
  }
  examined.phases.insert(Phase::kWalk);
  container::WalkPlan plan{.kernel = exam.run().runtime.kernel, .hash_records = listed != nullptr};
  if (listed == nullptr) plan.wanted = [](uint64_t) { return false; };
  if (listed != nullptr && !subject.has_wrong_size()) exam.run().runtime.plan(exam.file().size());
  const container::Walk walk = survey.container->walk(exam.file(), plan);
  if (exam.file().failure()) return;
  if (listed != nullptr && walk.keys_in_doubt) {
    blame_absent_values(walk, *subject.item.manifest->reader, *listed, cause, exam.run().runtime.io.tmp_dir,
                        findings);
  } else if (listed != nullptr) {
    compare_records(walk, *subject.item.manifest->reader, *listed, container::Damage::all_of(cause),
                    findings);
  } else if (cause == Cause::kFileTruncated) {
    blame_cut_records(walk, findings);
  } else if (examined.extents) {
    blame_by_extents(walk, *examined.extents, findings);
  }
}

void report_difference(Exam& exam, Examined& examined, StopPolicy& stop) {
  // What could not be read is not known to differ.
  if (exam.file().failure()) return;
  if (!exam.subject().has_wrong_size()) {
    Finding& finding = exam.findings().note(Cause::kFileCorrupt);
    if (examined.extents) examined.extents->locate(finding);
  }
  const container::Format* format = exam.subject().format;
  const bool has_records = format != nullptr && format->holds != container::Holds::kStream;
  if (stop.at_first_error() && exam.findings().has_errors()) {
    if (has_records || examined.extents) exam.stop_early(stop);
  } else if (has_records) {
    name_records(exam, examined);
  }
}

hash::WholeDigest new_digest(const Exam& exam) {
  const Item& item = exam.subject().item;
  return {item.manifest->kind_of(*item.expected), exam.file().size()};
}

}  // namespace

Examined compare_bytes(Exam& exam, const CheckOptions& options, StopPolicy& stop) {
  const Subject& subject = exam.subject();
  const Runtime& runtime = exam.run().runtime;
  Examined examined{{Phase::kSweep}};
  bool same = false;
  if (subject.has_wrong_size()) {
    examined.phases.clear();
  } else if (subject.item.expected->pages) {
    same = examined.extents
               .emplace(ListedExtents(subject, options.hash)
                            .sweep(runtime, exam.file(), until(stop.stops_at(Cause::kFileCorrupt))))
               .all_match();
  } else {
    hash::WholeDigest digest = new_digest(exam);
    container::read_through(exam.file(), {.kernel = runtime.kernel, .whole = &digest});
    same = digest.finish() == subject.item.expected->digest;
  }
  if (!same) report_difference(exam, examined, stop);
  return examined;
}

Examined compare_bytes_and_decode(Exam& exam, Judge& judge, const CheckOptions& options, StopPolicy& stop) {
  const Subject& subject = exam.subject();
  container::WalkPlan plan = exam.plan();
  hash::WholeDigest digest = new_digest(exam);
  std::optional<ListedExtents> listed;
  if (subject.item.expected->pages) {
    listed.emplace(subject, options.hash).add_to(plan);
  } else {
    plan.whole = &digest;
  }
  Walked walked = walk_before_judge(exam, judge, plan);
  Examined& examined = walked.examined;
  examined.phases.insert(Phase::kSweep);
  const bool same = listed ? examined.extents.emplace(listed->compare_with_walk()).all_match()
                           : digest.finish() == subject.item.expected->digest;
  if (same) {
    apply_own_rules(exam, walked);
    exam.excuse_as_source();
  } else {
    report_difference(exam, examined, stop);
  }
  return examined;
}

}  // namespace dsverify::verify
