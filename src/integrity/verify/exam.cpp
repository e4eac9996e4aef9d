#include "integrity/verify/exam.hpp"

#include <chrono>
#include <thread>

#include "core/base/parallel.hpp"

namespace dsverify::verify {
namespace {

constexpr uint64_t kBytesToBusyAThread = 4 * kMiB;
// About what the reading of one subject has in memory at a time.
constexpr uint64_t kMostHeld = 8 * kMiB;
// A damaged header can claim any length. A map shows no more than this many times the file's.
constexpr uint64_t kLongestMapped = 64;

// A writer between two commits looks like a stale manifest, so a database that has only just been
// written to is watched for a moment longer.
void wait_for_next_commit(const io::File& file) {
  using namespace std::chrono_literals;
  const auto age = std::chrono::system_clock::now().time_since_epoch() -
                   std::chrono::nanoseconds(file.stamp().modified_ns);
  if (age > 0s && age < 250ms) std::this_thread::sleep_for(250ms - age);
}

Covered summarise(const Subject& subject, const Examined& examined) {
  const manifest::Container* listed = subject.listed();
  std::optional<uint64_t> records = examined.records;
  if (!records && listed != nullptr && !listed->opaque) records = listed->records;
  Covered covered{.phases = examined.phases, .records = records.value_or(0)};
  const std::string& path = subject.path;
  if (subject.is_database()) {
    DatabaseSummary& summary =
        covered.databases.emplace_back(DatabaseSummary{path, records, {}, examined.page_digest});
    if (subject.survey.page_size != 0) summary.page_size = subject.survey.page_size;
    if (listed != nullptr) summary.page_digest = hash::labelled(subject.item.expected->pages->digest);
  } else if (subject.format != nullptr && (listed != nullptr || subject.has_records())) {
    covered.containers.push_back({path, std::string(subject.format->name), records});
  }
  return covered;
}

// What is known so far still stands when there is no room to spill.
auto keeping_findings(Exam& exam, const auto& work) {
  try {
    return work();
  } catch (const io::Error&) {
    exam.findings().commit_without_records();
    throw;
  }
}

}  // namespace

Exam::Exam(Run& run, Subject& subject) : run_(run), subject_(subject) { start_over(); }

void Exam::start_over() {
  findings_ = std::make_unique<FileFindings>(run_.findings, subject_.path, run_.runtime.io.tmp_dir);
  findings_->add(subject_.notes);
  file_.reset();
  replaced_ = false;
  stopped_early_ = false;
  unchanged_after_.reset();
  loaded_.decoded = 0;
  loaded_.not_decoded = 0;
  loaded_.clips = 0;
}

void Exam::take_whole() {
  subject_.ours.assign(subject_.ours.size(), true);
  subject_.divided = false;
  run_.runtime.plan(subject_.survey.covered);
  start_over();
}

void Exam::stop_early(StopPolicy& stop) {
  stop.note_use();
  stopped_early_ = true;
}

bool Exam::open() {
  if (!subject_.stamp) return false;
  auto [file, error] = run_.dataset.open(subject_.path, run_.runtime.io);
  if (!file) {
    const Finding failure = read_failure("", error);
    findings_->note(failure.cause) = failure;
    replaced_ = error == ENOENT;
    return false;
  }
  run_.ledger.note_opened(*subject_.item.file, file->stamp());
  // A database's survey holds for one version of it.
  replaced_ =
      subject_.is_database() ? file->stamp() != subject_.stamp : file->size() != subject_.survey.covered;
  file_ = std::move(file);
  return !replaced_;
}

container::WalkPlan Exam::plan() const {
  container::WalkPlan plan{run_.runtime.kernel};
  if (!subject_.divided) return plan;
  plan.wanted = [&ours = subject_.ours](uint64_t offset) {
    return ours[std::min(offset / hash::kExtentSize, ours.size() - 1)];
  };
  return plan;
}

void Exam::excuse_as_source(Traits trait) {
  for (const Cause cause : findings_->causes()) {
    if ((trait == 0 || has_trait(cause, trait)) && subject_.item.ignores(cause)) findings_->excuse(cause);
  }
}

bool Exam::has_changed() {
  if (replaced_ || !file_ || unchanged_after_ == file_->reads()) return replaced_;
  const container::Survey& survey = subject_.survey;
  const bool ahead_of_manifest = survey.commits && survey.commits->found > survey.commits->manifest;
  if (ahead_of_manifest && findings_->has_errors()) wait_for_next_commit(*file_);
  const std::optional<io::Gap> gap = file_->failure();
  const bool shrank = gap && gap->error == 0;
  replaced_ = shrank || file_->changed() ||
              (survey.container && survey.container->read_version(*file_) != survey.version);
  unchanged_after_ = file_->reads();
  return replaced_;
}

void Exam::annotate(const Examined& examined, std::optional<uint64_t> records) {
  for (const Cause cause : findings_->causes()) {
    Finding& finding = *findings_->find(cause);
    if (has_trait(cause, trait::kExplains) || cause == Cause::kRewritten)
      finding.commits = subject_.survey.commits;
    if (!has_trait(cause, trait::kCounted)) continue;
    if (!examined.keys_known && !has_trait(cause, trait::kByManifest)) continue;
    finding.total = records;
    if (cause == Cause::kTruncated || cause == Cause::kZeroedTail) finding.count = finding.count.value_or(0);
  }
}

// On a database's first finding. Without a sweep, it shows what the findings themselves locate.
void Exam::draw_map(const Examined& examined) {
  const container::Survey& survey = subject_.survey;
  const std::vector<Cause> causes = findings_->causes();
  if (causes.empty() || !has_trait(causes[0], trait::kMapped) || survey.access == container::Access::kNone)
    return;
  const uint64_t size = subject_.stamp.value_or(io::Stamp{}).size;
  const bool cut = findings_->has(Cause::kTruncated);
  ExtentMap map = examined.extents.value_or(
      ExtentMap(cut ? std::min(survey.claimed, kLongestMapped * size) : survey.covered, size));
  for (const Cause cause : causes) {
    const Finding& finding = *findings_->find(cause);
    if (examined.extents || !has_trait(cause, trait::kLocated)) break;
    if (finding.offset) map.mark_range(*finding.offset, *finding.offset + finding.length.value_or(1));
    if (finding.page) map.mark_range(*finding.page * survey.page_size, *finding.page * survey.page_size + 1);
  }
  if (!map.all_match()) findings_->find(causes[0])->map = map.draw();
}

Marks Exam::marks_for(const Examined& examined) const {
  if (subject_.left_to_others) return mark::kPartFinished;
  if (!examined.finished || stopped_early_) return 0;
  const bool all_ours = std::count(subject_.ours.begin(), subject_.ours.end(), false) == 0;
  Marks marks = all_ours ? mark::kFinished : mark::kPartFinished;
  if (!subject_.divided && subject_.format != nullptr) marks |= mark::kWhole;
  if (examined.compared) marks |= mark::kCompared;
  if (examined.phases.contains(Phase::kWalk)) marks |= mark::kUnderstood;
  if (loaded_.decoded != 0) marks |= mark::kDecoded;
  return marks;
}

Covered Exam::conclude(const Examined& examined) {
  Covered covered = summarise(subject_, examined);
  covered.decoded = loaded_.decoded;
  covered.not_decoded = loaded_.not_decoded;
  covered.clips = loaded_.clips;
  Account account{.path = subject_.path,
                  .records = covered.records,
                  .decoded = covered.decoded,
                  .not_decoded = covered.not_decoded,
                  .clips = covered.clips};
  const std::optional<io::Gap> gap = file_ ? file_->failure() : std::nullopt;
  if (has_changed() || (file_ && findings_->has_errors() && file_->may_have_changed())) {
    // Whatever else was seen may be a writer's work in progress.
    run_.findings.add({Cause::kChanged, subject_.path});
    if (subject_.format != nullptr) covered.accounts.push_back(account);
    return covered;
  }
  if (gap) {
    const Finding failure = read_failure("", *gap);
    Finding& finding = findings_->note(failure.cause);
    finding.detail = failure.detail;
    finding.offset = failure.offset;
    finding.length = failure.length;
  }
  const bool counted = examined.records || (subject_.listed() != nullptr && !subject_.listed()->opaque);
  annotate(examined, counted ? std::optional(covered.records) : std::nullopt);
  if (subject_.is_database()) draw_map(examined);
  account.failed = findings_->commit();
  account.samples = examined.samples;
  if (subject_.format != nullptr) covered.accounts.push_back(account);
  run_.ledger.mark(*subject_.item.file, marks_for(examined));
  return covered;
}

Covered examine_all(Run& run, std::span<Subject> subjects,
                    const std::function<bool(const Subject&)>& takes_every_thread,
                    const Examination& examine) {
  Covered covered;
  while (!subjects.empty()) {
    const auto next_alone = std::find_if(subjects.begin(), subjects.end(), takes_every_thread);
    const size_t together = std::max<size_t>(1, static_cast<size_t>(next_alone - subjects.begin()));
    parallel::in_order(
        together,
        [&](size_t i) -> parallel::Task {
          const parallel::Reservation reserved(parallel::Memory::kBuffers,
                                               std::min(subjects[i].survey.covered, kMostHeld));
          const auto exam = std::make_shared<Exam>(run, subjects[i]);
          const SecondHalf second_half = keeping_findings(*exam, [&] { return examine(*exam); });
          // Here its calls wait beside those of other subjects.
          exam->has_changed();
          return [&covered, exam, second_half] {
            covered += exam->conclude(keeping_findings(*exam, second_half));
          };
        },
        parallel::kWaitsOnCalls);
    subjects = subjects.subspan(together);
  }
  return covered;
}

bool is_large(const Subject& subject, const Runtime& runtime) {
  return subject.survey.covered > runtime.threads * kBytesToBusyAThread;
}

}  // namespace dsverify::verify
