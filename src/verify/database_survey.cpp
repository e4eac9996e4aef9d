// What the meta pages tell, at the start and again at the end.
#include <fmt/format.h>

#include <chrono>
#include <thread>

#include "container/lmdb/liblmdb.hpp"
#include "sample/impostor.hpp"
#include "verify/database.hpp"

namespace dsverify::verify {
namespace {

Remark writer_of(const lmdb::Format& format) {
  return Remark::of(
      format.order == std::endian::little ? Reason::kLittleEndianWriter : Reason::kBigEndianWriter,
      {format.is_10() ? "1.0" : "0.9", std::to_string(8 * format.word_size)});
}

}  // namespace

Database::Database(Operation& operation, const Item& item)
    : operation_(operation),
      item_(item),
      expected_(item.expected != nullptr ? item.expected->database.get() : nullptr),
      findings_(operation.findings, std::string(item.file->path), operation.io.tmp_dir),
      summary_{std::string(item.file->path), {}, {}, {}} {
  if (item.expected == nullptr || expected_ == nullptr) return;
  if (!expected_->opaque) summary_.records = expected_->records;
  summary_.page_digest = hash::labelled(item.expected->pages->digest);
}

void Database::survey() {
  const std::string on_disk = operation_.dataset.on_disk(path());
  try {
    const io::File file(on_disk, operation_.io);
    head_ = lmdb::read_head(file);
    if (const std::optional<io::Gap> gap = file.failure()) {
      const Finding failure = read_failure(path(), *gap);
      findings_.note(failure.cause) = failure;
      return;
    }
    stamp_ = file.stamp();
    survey_head(file);
  } catch (const io::Error& error) {
    if (error.path() != on_disk) throw;
    const Finding failure = read_failure(path(), error.code().value());
    findings_.note(failure.cause) = failure;
  }
  const Finding* cut = findings_.find(Cause::kTruncated);
  if (cut != nullptr && operation_.options.on_truncation && !item_.ignores(cut->cause) &&
      operation_.findings.severity(cut->cause) == Severity::kError) {
    Finding early = *cut;
    early.path = path();
    operation_.options.on_truncation(early);
  }
}

void Database::survey_head(const io::File& file) {
  if (head_.state == lmdb::Head::State::kNotLmdb) {
    const io::Chunk start = file.read(0, 64 * kKiB);
    findings_.note(Cause::kNotLmdb).reason = sample::impostor(start.bytes()).value_or(Reason::kNone);
    return;
  }
  survey_length(file);
  if (head_.state == lmdb::Head::State::kBroken) note_faults(findings_, Cause::kStructure, head_.faults);
  if (!recognised()) return;

  if (head_.page_size != 0) summary_.page_size = head_.page_size;
  const uint64_t length =
      std::max(head_.covered(file.size()), expected_ != nullptr ? item_.expected->pages->covered : 0);
  ours_ = operation_.portion.extents_of(path(), length);
  operation_.plan(std::min(size_of_ours(ours_), head_.covered(file.size())));
  if (head_.state == lmdb::Head::State::kOpaque) {
    findings_.note(Cause::kPagesOnly,
                   head_.encrypted() ? Remark{Reason::kEncrypted}
                                     : Remark{Reason::kUnknownVersion, std::to_string(head_.format.version)});
  } else if (!lmdb::is_native(head_.format)) {
    findings_.note(Cause::kForeignFormat, writer_of(head_.format));
  }
  note_faults(findings_, Cause::kStructure, head_.faults);
  if (head_.state == lmdb::Head::State::kWalkable && !head_.faults && head_.meta.main.root == lmdb::kNoPage &&
      head_.meta.main.entries == 0) {
    findings_.note(Cause::kEmptyDatabase);
  }
}

void Database::survey_length(const io::File& file) {
  const uint64_t listed = expected_ != nullptr ? item_.expected->pages->covered : 0;
  std::optional<uint64_t> due;
  if (head_.state == lmdb::Head::State::kCut) {
    due = listed > file.size() ? listed : std::max<uint64_t>(2 * std::min(head_.page_size, 65536U), 8 * kKiB);
  } else if (head_.state == lmdb::Head::State::kOpaque) {
    // Its free list cannot be read, so only the manifest can excuse a short file.
    due = same_meta() ? listed : head_.used_length();
  } else if (head_.state == lmdb::Head::State::kWalkable && file.size() < head_.used_length()) {
    const bool same_trees =
        same_commit() && head_.meta.main == expected_->meta.main && head_.meta.free == expected_->meta.free;
    if (same_trees && head_.meta.last_page != expected_->meta.last_page) {
      // The number is wrong, not the length.
      head_.faults.add(lmdb::compare_metas(head_.meta_page, expected_->meta, head_.meta));
      head_.meta.last_page = expected_->meta.last_page;
    }
    const bool short_as_listed = same_meta() && file.size() >= listed && !item_.ignores(Cause::kTruncated);
    if (!short_as_listed && !lmdb::missing_pages_are_free(file, head_) && !file.failure())
      due = head_.used_length();
  }
  if (!due || file.size() >= *due) return;
  Finding& cut = findings_.note(Cause::kTruncated);
  cut.expected = due;
  cut.actual = file.size();
}

bool Database::survey_found_errors() const {
  const std::vector<Cause> causes = findings_.causes();
  return std::any_of(causes.begin(), causes.end(), [&](Cause cause) {
    return operation_.findings.severity(cause, item_.ignores(cause)) == Severity::kError;
  });
}

bool Database::same_commit() const {
  return expected_ != nullptr && expected_->format == head_.format &&
         expected_->page_size == head_.page_size && expected_->meta.commit == head_.meta.commit;
}

bool Database::same_meta() const {
  return same_commit() && !lmdb::compare_metas(0, expected_->meta, head_.meta);
}

// As much as can be said of a differing meta without a walk.
void Database::compare_head() {
  const uint64_t listed = expected_->meta.main.entries;
  const uint64_t found = head_.meta.main.entries;
  if (expected_->opaque || head_.state == lmdb::Head::State::kOpaque) {
    findings_.note(Cause::kPagesCorrupt);
  } else if (same_commit() && !head_.meta.laid_out_unlike(expected_->meta)) {
    note_faults(findings_, Cause::kStructure,
                lmdb::compare_metas(head_.meta_page, expected_->meta, head_.meta));
  } else if (found != listed && !head_.meta.main.has(lmdb::tree_flag::kDupSort)) {
    findings_.note(found < listed ? Cause::kRecordMissing : Cause::kRecordExtra).count =
        std::max(found, listed) - std::min(found, listed);
  } else {
    findings_.note(Cause::kMetaDiffers);
  }
}

void Database::conclude_from_survey() {
  conclude([&](const io::File& file) {
    if (expected_ == nullptr || !recognised()) return;
    if (same_meta() && file.size() >= item_.expected->pages->covered)
      return excuse_as_source([](Cause) { return true; });
    if (!same_meta() && !findings_.has_errors()) compare_head();
  });
}

void Database::excuse_as_source(bool (*applies)(Cause)) {
  for (const Cause cause : findings_.causes()) {
    if (applies(cause) && item_.ignores(cause)) findings_.excuse(cause);
  }
}

// A writer between two commits looks like a stale manifest, so a database that has only just been
// written to is watched for a moment longer.
bool Database::still_being_written(const io::File& file) const {
  using namespace std::chrono_literals;
  if (walked_ && expected_ != nullptr && head_.meta.commit > expected_->meta.commit &&
      findings_.has_errors()) {
    const auto age = std::chrono::system_clock::now().time_since_epoch() -
                     std::chrono::nanoseconds(file.stamp().modified_ns);
    if (age > 0s && age < 250ms) std::this_thread::sleep_for(250ms - age);
  }
  return file.changed() || lmdb::read_head(file).raw != head_.raw;
}

// On the first finding. Without a sweep, it shows what the findings themselves locate.
void Database::draw_map(uint64_t file_size) {
  const std::vector<Cause> causes = findings_.causes();
  if (causes.empty() || !has_trait(causes[0], trait::kMapped) || !recognised()) return;
  // A damaged meta can claim any length.
  const uint64_t length = findings_.has(Cause::kTruncated) ? std::min(head_.used_length(), 64 * file_size)
                                                           : head_.covered(file_size);
  ExtentMap map = extents_.value_or(ExtentMap(length, file_size));
  for (const Cause cause : causes) {
    const Finding& finding = *findings_.find(cause);
    if (extents_ || !has_trait(cause, trait::kLocated)) break;
    if (finding.offset) map.mark_range(*finding.offset, *finding.offset + finding.length.value_or(1));
    if (finding.page) map.mark_range(*finding.page * head_.page_size, *finding.page * head_.page_size + 1);
  }
  if (!map.all_match()) findings_.find(causes[0])->map = map.draw();
}

void Database::annotate() {
  for (const Cause cause : findings_.causes()) {
    Finding& finding = *findings_.find(cause);
    const bool against_manifest = has_trait(cause, trait::kByManifest);
    if ((has_trait(cause, trait::kExplains) || cause == Cause::kRewritten) && expected_ != nullptr &&
        recognised() && !same_commit()) {
      finding.commits = {expected_->meta.commit, head_.meta.commit};
    }
    if (!has_trait(cause, trait::kCounted) || (!walked_ && !against_manifest)) continue;
    finding.total = summary_.records;
    if (cause == Cause::kTruncated || cause == Cause::kZeroedTail) finding.count = finding.count.value_or(0);
  }
}

void Database::conclude(const std::function<void(const io::File&)>& examine) {
  const std::string on_disk = operation_.dataset.on_disk(path());
  bool changed = false;
  try {
    if (stamp_) {
      const io::File file(on_disk, operation_.io);
      changed = file.stamp() != stamp_;
      if (!changed) examine(file);
      const std::optional<io::Gap> gap = file.failure();
      changed = changed || still_being_written(file) || (gap && gap->error == 0);
      if (gap && !changed) {
        const Finding failure = read_failure(path(), *gap);
        Finding& finding = findings_.note(failure.cause);
        std::tie(finding.detail, finding.offset, finding.length) =
            std::tie(failure.detail, failure.offset, failure.length);
      }
    }
  } catch (const io::Error& error) {
    // What is known so far still stands when there is no room to spill.
    const bool own = error.path() == on_disk;
    const Finding failure = own ? read_failure(path(), error.code().value()) : Finding{};
    if (!own) {
      findings_.commit_without_records();
      throw;
    }
    changed = error.code().value() == ENOENT;
    findings_.note(failure.cause) = failure;
  }
  if (changed) {
    // Whatever else was seen may be a writer's work in progress.
    operation_.findings.add({Cause::kChanged, path()});
  } else {
    annotate();
    if (stamp_) draw_map(stamp_->size);
    findings_.commit();
  }
  operation_.report.coverage.records += summary_.records.value_or(0);
  operation_.report.databases.push_back(summary_);
}

}  // namespace dsverify::verify
