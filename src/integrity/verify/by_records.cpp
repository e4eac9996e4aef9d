#include "integrity/verify/by_records.hpp"

#include "integrity/verify/compare.hpp"
#include "integrity/verify/own_rules.hpp"

namespace dsverify::verify {
namespace {

// Reads only the records that the extents which differ may have changed.
container::WalkPlan plan_for_differences(const Exam& exam, const ExtentMap& extents) {
  const Item& item = exam.subject().item;
  return {.kernel = exam.run().runtime.kernel,
          .hash_records = true,
          .unchanged = [&extents](uint64_t offset, uint64_t size) { return extents.matches(offset, size); },
          .trust_ranges = !item.ignores(Cause::kKeyOrder) && !item.ignores(Cause::kStructure) &&
                          !item.ignores(Cause::kTruncated),
          .has_named_trees = item.manifest->reader->trees(*exam.subject().listed()).size() > 1};
}

void note_and_compare(const Subject& subject, const container::Walk& walk, FileFindings& findings) {
  findings.add(walk.notes);
  compare_records(walk, *subject.item.manifest->reader, *subject.listed(), walk.damage, findings);
}

void compare_what_differs(const Exam& exam, const ExtentMap& extents, FileFindings& findings) {
  const Subject& subject = exam.subject();
  note_and_compare(subject, subject.survey.container->walk(exam.file(), plan_for_differences(exam, extents)),
                   findings);
}

// Takes the extents that were not swept on trust.
bool differences_hold_an_error(const Exam& exam, const ExtentMap& extents) {
  FileFindings trial(exam.run().findings, exam.subject().path, exam.run().runtime.io.tmp_dir);
  compare_what_differs(exam, extents, trial);
  for (const Cause cause : trial.causes()) {
    if (exam.subject().item.ignores(cause)) trial.excuse(cause);
  }
  return trial.has_errors();
}

// The bytes are not the manifest's. Sees to it that some finding says why.
void explain_difference(Exam& exam, const Walked& walked) {
  FileFindings& findings = exam.findings();
  for (const Cause cause : findings.causes()) {
    if (has_trait(cause, trait::kExplains)) return;
  }
  Finding why = exam.subject().survey.container->explain_difference(walked.walk);
  if (findings.has_errors() && severity_of(why.cause) != Severity::kError) return;
  if (exam.subject().survey.as_listed && walked.examined.extents) walked.examined.extents->locate(why);
  findings.note(why.cause) = why;
}

Examined compare_and_judge(Exam& exam, Walked& walked, const CheckOptions& options) {
  FileFindings& findings = exam.findings();
  const io::File& file = exam.file();
  if (!consult(exam.run(), exam.subject().item.manifest->path,
               [&] { note_and_compare(exam.subject(), walked.walk, findings); }))
    return walked.examined;
  // Keys that the manifest has are those of a source that passed, and others have been reported.
  walked.has_every_key = !findings.has_errors() && !file.failure();
  if (options.records || options.decodes()) apply_layout(exam, walked);
  walked.judge->conclude_decoding(file, walked.walk, findings);
  if (walked.examined.extents && walked.examined.extents->all_match()) {
    exam.excuse_as_source();
  } else {
    exam.excuse_as_source(trait::kExcusable);
    if (!file.failure()) explain_difference(exam, walked);
  }
  return walked.examined;
}

}  // namespace

Examined lose_all_records(Exam& exam) {
  const Subject& subject = exam.subject();
  blame_all_records(*subject.item.manifest->reader, *subject.listed(), exam.findings().causes().at(0),
                    exam.findings());
  return {.keys_known = true};
}

Examined compare_pages(Exam& exam, const CheckOptions& options, StopPolicy& stop) {
  const bool stops = stop.stops_at(Cause::kPagesCorrupt);
  const ExtentMap extents =
      ListedExtents(exam.subject(), options.hash).sweep(exam.run().runtime, exam.file(), until(stops));
  if (stops && !extents.all_match()) exam.stop_early(stop);
  if (extents.all_match()) {
    exam.excuse_as_source();
  } else if (!exam.findings().has_errors() && !exam.file().failure()) {
    extents.locate(exam.findings().note(Cause::kPagesCorrupt));
  }
  return {.phases = {Phase::kSweep}, .extents = extents};
}

Examined sweep_then_walk(Exam& exam, Judge& judge, const CheckOptions& options, StopPolicy& stop) {
  const Runtime& runtime = exam.run().runtime;
  const ListedExtents listed(exam.subject(), options.hash);
  ExtentMap extents = listed.sweep(runtime, exam.file(), until(stop.at_first_error()));
  if (extents.all_match()) {
    exam.excuse_as_source();
    return {.phases = {Phase::kSweep}, .extents = extents};
  }
  if (stop.at_first_error() && differences_hold_an_error(exam, extents)) {
    exam.stop_early(stop);
  } else if (stop.at_first_error()) {
    runtime.plan(exam.subject().survey.covered);
    extents = listed.sweep(runtime, exam.file(), Until::kEnd);
  }
  Walked walked = walk_before_judge(exam, judge, plan_for_differences(exam, extents));
  walked.examined.phases.insert(Phase::kSweep);
  walked.examined.extents = extents;
  return compare_and_judge(exam, walked, options);
}

Examined walk_and_compare(Exam& exam, Judge& judge, const CheckOptions& options) {
  const Subject& subject = exam.subject();
  ListedExtents listed(subject, options.hash);
  container::WalkPlan plan = exam.plan();
  plan.hash_records = true;
  const bool comparable =
      subject.survey.as_listed && exam.file().size() >= subject.item.expected->pages->covered;
  if (comparable) listed.add_to(plan);
  Walked walked = walk_before_judge(exam, judge, plan);
  if (comparable) {
    const ExtentMap& extents = walked.examined.extents.emplace(listed.compare_with_walk());
    walked.examined.phases.insert(Phase::kSweep);
    // Values that start outside our part were not read, and a difference inside it may be theirs.
    if (subject.divided && !extents.all_match()) compare_what_differs(exam, extents, exam.findings());
  }
  return compare_and_judge(exam, walked, options);
}

}  // namespace dsverify::verify
