#include "integrity/verify/describe.hpp"

#include <algorithm>

#include "core/base/parallel.hpp"
#include "formats/container/sequence.hpp"
#include "integrity/verify/own_rules.hpp"

namespace dsverify::verify {
namespace {

constexpr uint64_t kStartOfFile = 4 * kKiB;

using Extents = std::vector<hash::ExtentDigest>;

// Feeds a RecordsDigest or a RecordWriter.
void pass_records(const container::Walk& walk, auto& sink) {
  container::RecordCursor cursor(*walk.records);
  for (uint32_t index = 0; index < walk.trees.size(); ++index) {
    const container::Tree& tree = walk.trees[index];
    sink.add_tree(tree.name, tree.flags);
    for (; cursor.in_tree(index); cursor.next()) {
      const container::RecordState& record = cursor.state();
      if (record.kind == container::RecordState::Kind::kRead) sink.add_record(cursor.key(), record.digest);
    }
  }
}

void write_records(const container::Walk& walk, manifest::Writer& writer, manifest::Container& container) {
  manifest::RecordWriter records(writer);
  pass_records(walk, records);
  container.index = records.finish();
  // A table of tiny rows has a count, and no digests.
  container.records = walk.sound ? std::max(records.count(), walk.samples) : records.count();
}

// All that one read of a subject gives.
struct Reading {
  manifest::Entry entry;
  Extents extents{};
  std::optional<Walked> walked{};
  std::set<Phase> phases{};  // of a plain file
};

class Describer {
 public:
  Describer(Run& run, Judge& judge, manifest::Writer* writer, const Earlier* earlier)
      : run_(run),
        judge_(judge),
        writer_(writer),
        earlier_(earlier),
        entries_(run.dataset.listing.files.size()) {}

  // One that is not of the format that its name promises is a plain file, if the user has chosen to ignore
  // that.
  Covered describe(std::span<Subject> subjects) {
    const auto takes_every_thread = [&](const Subject& subject) {
      return subject.is_database() && is_large(subject, run_.runtime);
    };
    return examine_all(run_, subjects, takes_every_thread, [this](Exam& exam) -> SecondHalf {
      if (is_kept(exam.subject().item)) return [this, &exam] { return keep_subject(exam.subject()); };
      const bool understood = exam.subject().survey.access != container::Access::kNone;
      if (!exam.open() || (!understood && exam.findings().has_errors())) return [] { return Examined{}; };
      const auto reading =
          std::make_shared<Reading>(understood ? read_container(exam) : read_plain_file(exam));
      return [this, &exam, reading] { return record(exam, *reading); };
    });
  }

  Covered describe(const std::vector<Item>& items, std::vector<uint32_t> places) {
    std::erase_if(places, [&](uint32_t place) {
      if (is_kept(items[place])) keep(items[place]);
      return is_kept(items[place]);
    });
    if (places.empty()) return {};
    std::atomic<bool> walked = false;
    std::atomic<bool> decoded = false;
    read_files(run_,
               {.indexes = std::move(places),
                .file_at = [&](size_t place) -> const File& { return *items[place].file; },
                .request_at = [&](size_t place) { return request_for(items[place]); }},
               [&](size_t place, FileContent& content, Verdicts& findings) {
                 if (content.request.bytes)
                   (judge_.phase_of(items[place]) == Phase::kWalk ? walked : decoded) = true;
                 describe_file(items[place], content, findings);
               });
    Covered covered{.phases = {Phase::kSweep}};
    if (walked) covered.phases.insert(Phase::kWalk);
    if (decoded) covered.phases.insert(Phase::kDecode);
    return covered;
  }

  const std::set<Phase>& earlier_phases() const { return earlier_phases_; }

  // In order of path.
  std::vector<manifest::Entry> finish() {
    std::erase_if(entries_, [](const manifest::Entry& entry) { return entry.path.empty(); });
    for (manifest::Entry& entry : entries_) {
      if (const auto extents = plain_extents_.find(entry.path); extents != plain_extents_.end())
        entry.pages = std::make_unique<manifest::Pages>(writer_->add_pages(extents->second, entry.size));
    }
    return std::move(entries_);
  }

 private:
  FileRequest request_for(const Item& item) const {
    const bool large = item.file->stamp.size > manifest::kLargestSmallFile;
    return {.file = item.file,
            .digest = hash::WholeDigest::Kind::kSha256,
            .xxh128 = !large,
            .extents = large && writer_ != nullptr,
            .bytes = judge_.wants(item)};
  }

  manifest::Entry& entry_of(const Item& item) {
    return entries_.at(static_cast<size_t>(item.file - run_.dataset.listing.files.data()));
  }

  void describe_file(const Item& item, FileContent& content, Verdicts& findings) {
    if (content.request.bytes) {
      judge_.judge_file(item, content.bytes, findings);
    } else if (std::optional<Finding> finding = judge_start(item, content.bytes)) {
      findings.push_back({std::move(*finding)});
    }
    run_.ledger.mark(*item.file, mark::kFinished | mark::kCompared);
    entry_of(item) = {item.file->path, item.file->stamp.size, content.digest, content.xxh128};
    if (!content.request.extents) return;
    const std::lock_guard lock(mutex_);
    plain_extents_[item.file->path] = std::move(content.extents);
  }

  bool is_kept(const Item& item) const {
    return earlier_ != nullptr && earlier_->entry_of(*item.file) != nullptr;
  }

  // Its blocks are written when they would be if it were read, so that the manifest is the same.
  const manifest::Entry& keep(const Item& item) {
    const manifest::Reader& reader = earlier_->reader();
    const manifest::Entry& was = *earlier_->entry_of(*item.file);
    manifest::Entry& entry = entry_of(item) = writer_->copy_entry(reader, was);
    entry.path = item.file->path;
    if (was.container) {
      entry.pages = std::make_unique<manifest::Pages>(
          writer_->add_pages(reader.extents(*was.pages), was.pages->covered));
    } else if (was.pages) {
      plain_extents_[entry.path] = reader.extents(*was.pages);
    }
    run_.runtime.unplan(was.pages ? was.pages->covered : was.size);

    const bool was_walked = was.container && !was.container->opaque;
    earlier_phases_.insert(Phase::kSweep);
    if (was_walked) earlier_phases_.insert({Phase::kWalk, Phase::kLayout});
    if (was_walked ? judge_.decodes_records() : judge_.wants(item))
      earlier_phases_.insert(judge_.phase_of(item));
    return entry;
  }

  Examined keep_subject(const Subject& subject) {
    const manifest::Entry& entry = keep(subject.item);
    Examined examined{.samples = earlier_->samples_of(*subject.item.file)};
    if (entry.container && !entry.container->opaque) examined.records = entry.container->records;
    if (entry.container) examined.page_digest = hash::labelled(entry.pages->digest);
    return examined;
  }

  container::WalkPlan plan_for(Reading& reading, uint64_t covered) const {
    if (writer_ == nullptr) return {run_.runtime.kernel};
    reading.extents.resize(hash::extent_count(covered));
    return {.kernel = run_.runtime.kernel, .extents = reading.extents, .extents_length = covered};
  }

  // A pinned id is met by whatever bytes it was made of. A new manifest is not written of an error page.
  std::optional<Finding> judge_start(const Item& item, Bytes content) const {
    return writer_ != nullptr ? judge_.judge_start(item, content.substr(0, kStartOfFile)) : std::nullopt;
  }

  Reading read_plain_file(Exam& exam) const {
    const io::File& file = exam.file();
    const Item& item = exam.subject().item;
    if (const std::optional<Finding> finding = judge_start(item, file.read(0, kStartOfFile).bytes());
        finding && !file.failure())
      exam.findings().note(finding->cause) = *finding;
    Reading reading{{item.file->path, file.size()}};
    if (file.size() <= manifest::kLargestSmallFile) {
      const io::Chunk content = file.read(0, file.size());
      reading.entry.digest = hash::sha256(content.bytes());
      reading.entry.xxh128 = hash::xxh128(content.bytes());
      return reading;
    }
    hash::WholeDigest digest(hash::WholeDigest::Kind::kSha256, exam.file().size());
    container::WalkPlan plan = plan_for(reading, file.size());
    plan.whole = &digest;
    load_while_reading(exam, judge_, reading.phases, [&] { container::read_through(file, plan); });
    reading.entry.digest = digest.finish();
    return reading;
  }

  Reading read_container(Exam& exam) const {
    const Subject& subject = exam.subject();
    const uint64_t covered = subject.survey.covered;
    Reading reading{{subject.item.file->path, exam.file().size()}};
    reading.entry.container = std::make_unique<manifest::Container>(manifest::Container{
        std::string(subject.format->name), subject.survey.header, !subject.has_records()});
    if (!subject.has_records()) {
      reading.extents = digest_extents(run_.runtime, exam.file(), covered);
      reading.entry.digest = hash::page_digest(reading.extents, covered);
      return reading;
    }
    hash::WholeDigest digest(hash::WholeDigest::Kind::kSha256, exam.file().size());
    container::WalkPlan plan = plan_for(reading, covered);
    plan.hash_records = subject.is_database() || writer_ != nullptr;
    if (!subject.is_database()) plan.whole = &digest;
    apply_own_rules(exam, reading.walked.emplace(walk_before_judge(exam, judge_, plan)));
    if (!is_large(subject, run_.runtime)) apply_layout(exam, *reading.walked);
    reading.entry.digest = digest.finish();
    return reading;
  }

  // Each is one serial pass over the sorted records, so they run side by side.
  void use_records(Exam& exam, Walked& walked, manifest::Entry& entry) const {
    const bool sound = !exam.findings().has_errors();
    std::vector<parallel::Task> passes;
    if (sound && exam.subject().is_database())
      passes.emplace_back([&] { entry.digest = digest_records(walked.walk); });
    if (sound && writer_ != nullptr)
      passes.emplace_back([&] { write_records(walked.walk, *writer_, *entry.container); });
    if (is_large(exam.subject(), run_.runtime)) passes.emplace_back([&] { apply_layout(exam, walked); });
    parallel::for_each_index(passes.size(), [&](size_t i) { passes[i](); });
  }

  Examined record(Exam& exam, Reading& reading) {
    manifest::Entry& entry = entry_of(exam.subject().item) = std::move(reading.entry);
    if (reading.walked) use_records(exam, *reading.walked, entry);
    Examined examined = reading.walked ? reading.walked->examined : Examined{reading.phases};
    examined.finished = true;
    examined.compared = true;
    if (entry.database() == nullptr || !reading.walked) examined.phases.insert(Phase::kSweep);
    if (writer_ == nullptr || exam.findings().has_errors()) return examined;
    examined.phases.insert(Phase::kSweep);
    if (entry.container) {
      entry.pages = std::make_unique<manifest::Pages>(
          writer_->add_pages(reading.extents, exam.subject().survey.covered));
      examined.page_digest = hash::labelled(entry.pages->digest);
    } else if (!reading.extents.empty()) {
      plain_extents_[entry.path] = std::move(reading.extents);
    }
    return examined;
  }

  Run& run_;
  Judge& judge_;
  manifest::Writer* writer_;
  const Earlier* earlier_;
  std::set<Phase> earlier_phases_;
  // One for each listed file. It has no path until the file has been described.
  std::vector<manifest::Entry> entries_;
  std::mutex mutex_;
  // They are written last, in order of path, however the files were read.
  std::map<io::Path, Extents, io::InOrder> plain_extents_;
};

}  // namespace

hash::Sha256 digest_records(const container::Walk& walk) {
  manifest::RecordsDigest digest;
  pass_records(walk, digest);
  return digest.finish();
}

Description describe(Run& run, const Inventory& inventory, Surveyed& surveyed, Judge& judge,
                     manifest::Writer* writer, const Earlier* earlier) {
  Describer describer(run, judge, writer, earlier);
  Description description;
  description.covered += describer.describe(surveyed.databases);
  description.covered += describer.describe(inventory.plain_files, std::move(surveyed.small_files));
  description.covered += describer.describe(surveyed.others);

  description.earlier_phases = describer.earlier_phases();
  if (!description.earlier_phases.empty()) description.covered.limits.insert(Limit::kUpdate);
  manifest::Contents& contents = description.contents;
  contents.files = describer.finish();
  if (!run.dataset.single_file.empty() && !contents.files.empty()) contents.files[0].path = {};
  contents.folders = run.dataset.listing.folders;
  contents.dataset_id = manifest::dataset_id(contents.files);
  return description;
}

}  // namespace dsverify::verify
