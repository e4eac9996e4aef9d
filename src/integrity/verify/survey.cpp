#include "integrity/verify/survey.hpp"

#include "core/base/parallel.hpp"
#include "integrity/verify/tar_families.hpp"

namespace dsverify::verify {
namespace {

using container::Access;

// With this many containers for each part of a dataset, whole ones divide it evenly enough.
constexpr double kManyPerPart = 8;

std::optional<container::Listed> listed_database(const Subject& subject) {
  const manifest::Container* listed = subject.listed();
  if (listed == nullptr || !subject.is_database()) return std::nullopt;
  return container::Listed{*listed->header, subject.item.expected->pages->covered, !listed->opaque,
                           subject.item.ignores(Cause::kTruncated)};
}

void open_and_survey(Run& run, Subject& subject) {
  const auto [file, error] = run.dataset.open(subject.path, run.runtime.io);
  if (!file) return subject.notes.replace(read_failure("", error));
  container::Survey survey = subject.format->survey(*file, listed_database(subject));
  if (const std::optional<io::Gap> gap = file->failure(); gap && survey.access == Access::kNone)
    return subject.notes.replace(read_failure("", *gap));
  subject.stamp = file->stamp();
  const std::vector<Cause> causes = survey.notes.causes();
  const auto is_error = [](Cause cause) { return severity_of(cause) == Severity::kError; };
  const bool plain_after_all =
      survey.access == Access::kNone && std::none_of(causes.begin(), causes.end(), is_error);
  if (plain_after_all) subject.format = nullptr;
  if (!subject.held_to_bytes()) subject.notes = survey.notes;
  subject.survey = std::move(survey);
}

// These end in a footer or a marker, or state their own length.
bool survey_shows_any_cut(const Subject& subject) {
  constexpr auto kFormats = std::to_array<Bytes>({"tar", "zip", "parquet", "mds"});
  return subject.format != nullptr && subject.survey.seekable &&
         std::count(kFormats.begin(), kFormats.end(), subject.format->name) != 0;
}

void survey_subject(Run& run, Subject& subject, const Judge& judge) {
  // The manifest says what such a container holds, and it needs no more than a sweep.
  const bool known = subject.held_to_bytes() && subject.listed() != nullptr && !judge.decodes_records();
  if (subject.format == nullptr || known) {
    subject.stamp = subject.item.file->stamp;
  } else {
    open_and_survey(run, subject);
  }
  if (subject.is_database()) return;
  subject.survey.covered = subject.item.file->stamp.size;
  subject.must_be_read = must_be_read(subject.item) && !survey_shows_any_cut(subject);
  if (subject.has_wrong_size()) subject.notes.replace(size_fault(run, subject.item));
}

// Says whether there are any.
bool announce_errors(Run& run, const Subject& subject) {
  bool found = false;
  for (const Cause cause : subject.notes.causes()) {
    const bool excused = !subject.held_to_bytes() && subject.item.ignores(cause);
    if (run.findings.severity(cause, excused) != Severity::kError) continue;
    found = true;
    Finding early = subject.notes.at(cause);
    early.path = subject.path;
    if (cause == Cause::kTruncated) run.findings.announce(early);
  }
  return found;
}

uint64_t length_of(const Subject& subject) {
  const manifest::Entry* expected = subject.item.expected;
  return std::max(subject.survey.covered,
                  expected != nullptr && expected->pages ? expected->pages->covered : 0);
}

bool divides_by_extents(const Subject& subject, bool among_many) {
  if (subject.is_database()) return true;
  if (subject.item.loader != nullptr) return false;
  if (subject.item.expected != nullptr && !subject.item.expected->pages) return false;
  if (subject.format == nullptr) return length_of(subject) > manifest::kLargestSmallFile;
  return subject.survey.seekable && length_of(subject) > hash::kExtentSize && !among_many;
}

void divide(std::vector<Subject>& subjects, const Portion& portion) {
  const bool many = static_cast<double>(subjects.size()) >= kManyPerPart * portion.parts();
  std::vector<Subject*> whole;
  std::vector<uint64_t> sizes;
  for (Subject& subject : subjects) {
    subject.ours.assign(hash::extent_count(length_of(subject)), true);
    // Every part reports a wrong size, and has to do so in the same words.
    if (portion.whole() || subject.has_wrong_size()) continue;
    // No part of a damaged file says what one check would, and its survey fails every shard as it is.
    subject.divided =
        divides_by_extents(subject, many) && !(portion.is_shard() && has_damage(subject.notes.causes()));
    if (subject.divided) {
      subject.ours = portion.extents_of(subject.path, length_of(subject));
    } else if (!subject.must_be_read || portion.is_shard()) {
      whole.push_back(&subject);
      sizes.push_back(subject.survey.covered);
    }
  }
  const std::vector<bool> taken = portion.files("/containers", sizes);
  for (size_t i = 0; i < whole.size(); ++i) whole[i]->left_to_others = !taken[i];
}

void keep_ours(std::vector<uint32_t>& places, const std::vector<Item>& items, const Portion& portion) {
  if (portion.whole()) return;
  std::vector<uint64_t> sizes;
  sizes.reserve(places.size());
  for (const uint32_t place : places) sizes.push_back(items[place].file->stamp.size);
  const std::vector<bool> taken = portion.files("", sizes);
  std::vector<uint32_t> ours;
  for (size_t i = 0; i < places.size(); ++i) {
    if (taken[i] || (!portion.is_shard() && must_be_read(items[places[i]]))) ours.push_back(places[i]);
  }
  places = std::move(ours);
}

bool is_small(const Item& item) {
  return item.expected != nullptr && item.manifest->reader
             ? !item.expected->pages
             : item.file->stamp.size <= manifest::kLargestSmallFile;
}

Surveyed sort_out(const Inventory& inventory, const Judge& judge) {
  Surveyed surveyed;
  for (const auto& [item, format] : inventory.containers)
    (container::is_database(format) ? surveyed.databases : surveyed.others).emplace_back(item, format);
  surveyed.small_files.reserve(inventory.plain_files.size());
  for (uint32_t place = 0; place < inventory.plain_files.size(); ++place) {
    const Item& item = inventory.plain_files[place];
    if (is_small(item) || (item.loader == nullptr && judge.wants(item))) {
      surveyed.small_files.push_back(place);
    } else {
      surveyed.others.emplace_back(item, nullptr);
    }
  }
  return surveyed;
}

}  // namespace

bool must_be_read(const Item& item) {
  if (!item.lacks_listed_size() || !item.manifest->list.from_hub) return false;
  // The inventory has held a file of arrays to the length in its header.
  const container::Format* format = container::promised_format(item.file->path.name());
  return format == nullptr || format->holds != container::Holds::kNoRecords || format->loads_unasked;
}

Surveyed survey(Run& run, const Inventory& inventory, const Judge& judge, const Portion& portion) {
  Surveyed surveyed = sort_out(inventory, judge);
  for (std::vector<Subject>* subjects : {&surveyed.databases, &surveyed.others}) {
    parallel::for_each_index(
        subjects->size(), [&](size_t i) { survey_subject(run, (*subjects)[i], judge); },
        parallel::kWaitsOnCalls);
    hold_to_tar_families(*subjects);
    divide(*subjects, portion);
    for (const Subject& subject : *subjects) {
      run.ledger.mark(*subject.item.file, mark::kShared);
      if (announce_errors(run, subject)) surveyed.found_errors = true;
      if (!subject.left_to_others)
        run.runtime.plan(std::min(size_of_ours(subject.ours), subject.survey.covered));
    }
  }
  keep_ours(surveyed.small_files, inventory.plain_files, portion);
  for (const uint32_t place : surveyed.small_files) {
    const File& file = *inventory.plain_files[place].file;
    run.ledger.mark(file, mark::kOurs);
    run.runtime.plan(file.stamp.size);
  }
  return surveyed;
}

}  // namespace dsverify::verify
