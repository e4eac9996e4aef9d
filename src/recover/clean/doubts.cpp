#include "recover/clean/doubts.hpp"

#include <algorithm>
#include <filesystem>

#include "annotation/lists.hpp"
#include "base/text.hpp"
#include "io/path.hpp"
#include "recover/clean/databases.hpp"
#include "recover/clean/outside_index.hpp"
#include "sample/folders.hpp"
#include "sample/impostor.hpp"

namespace dsverify::recover {
namespace {

namespace fs = std::filesystem;

// Half of fewer may well be bad.
constexpr uint64_t kFewestToDoubt = 50;

// A text file may have a header.
bool has_entry_for_each(const Dataset& dataset, const File& file, uint64_t samples) {
  const std::string extension = io::extension_of(file.path.name());
  const std::string path = dataset.on_disk(file.path.text());
  if (extension == "npy")
    return io::read_start(path, 4 * kKiB).find("'shape': (" + std::to_string(samples) + ",") != Bytes::npos;
  constexpr auto kTexts = std::to_array<Bytes>({"txt", "lst", "csv", "tsv", "jsonl"});
  if (file.stamp.size < samples || std::count(kTexts.begin(), kTexts.end(), extension) == 0) return false;
  return lines_of(io::read_start(path, annotation::kLargestList)).size() - samples <= 1;
}

void add_followers_of_databases(const Dataset& dataset, const verify::Covered& covered,
                                const std::vector<PlannedStep>& plan, Shifts& shifts) {
  std::set<Bytes> changed;
  for (const PlannedStep& planned : plan) changed.insert(planned.step.path);
  for (const auto& [database, samples] : shifts.samples_by_database) {
    for (const DatabaseSummary& other : covered.databases) {
      if (!changed.contains(other.path) && may_be_in_step(database, samples, other))
        shifts.followers.emplace(other.path, database);
    }
    for (const File& file : dataset.listing.files) {
      if (has_entry_for_each(dataset, file, samples) && !changed.contains(file.path.text()))
        shifts.followers.emplace(file.path.text(), database);
    }
  }
}

// The other side of its samples.
std::optional<std::string> companion_outside(const Dataset& dataset) {
  std::error_code error;
  const fs::path own = fs::canonical(dataset.on_disk(dataset.single_file), error);
  const std::string name = own.filename();
  const sample::Side side = sample::side_named(name);

  for (fs::directory_iterator each(own.parent_path(), error), end; each != end; each.increment(error)) {
    const std::string other = each->path().filename();
    // Its manifest and its quarantine are named after it.
    if (other == name || other.starts_with(name + ".")) continue;
    const sample::Side its_side = sample::side_named(other);
    const bool is_other_side =
        sample::split_of(other) == sample::split_of(name) && its_side != sample::Side::kNone &&
        (side == sample::Side::kTargets ||
         (its_side == sample::Side::kTargets && (side == sample::Side::kInputs || other.starts_with(name))));
    if (is_other_side) return each->path();
  }
  return std::nullopt;
}

std::optional<Finding> too_much_in(const Dataset& dataset, const verify::Covered& covered,
                                   const std::vector<PlannedStep>& plan) {
  uint64_t going = 0;
  uint64_t images_going = 0;
  for (const PlannedStep& planned : plan) {
    going += planned.step.rewritten ? planned.step.entries : 1;
    images_going += !planned.step.rewritten && sample::has_image_extension(planned.step.path) ? 1U : 0U;
  }
  const std::vector<File>& files = dataset.listing.files;
  const auto images = static_cast<uint64_t>(std::count_if(files.begin(), files.end(), [](const File& file) {
    return sample::has_image_extension(file.path.name());
  }));
  const uint64_t total = std::max(files.size() + covered.records, going);
  const bool takes_all = images_going != 0 && images_going >= images && covered.records == 0;
  if (!takes_all && (going < kFewestToDoubt || 2 * going <= total)) return std::nullopt;
  return Finding{.cause = Cause::kTooMuchToClean, .count = going, .total = total};
}

}  // namespace

bool report_doubts(Run& run, const verify::Covered& covered, const std::vector<PlannedStep>& plan,
                   Shifts shifts) {
  if (plan.empty()) return false;
  std::vector<Finding> doubts;
  add_followers_of_databases(run.dataset, covered, plan, shifts);
  for (const auto& [follower, followed] : shifts.followers)
    doubts.push_back({Cause::kLabelsMayShift, followed, follower});
  if (const std::optional<std::string> companion = companion_outside(run.dataset))
    doubts.push_back({Cause::kCleanOfPart, "", *companion});
  if (const std::optional<OutsideIndex> outside = find_outside_index(run.dataset, plan))
    doubts.push_back({Cause::kCleanOfPart, outside->shard, outside->index});
  if (const std::optional<Finding> too_much = too_much_in(run.dataset, covered, plan))
    doubts.push_back(*too_much);
  for (const Finding& doubt : doubts) run.findings.add_for_files(doubt, {});
  return !doubts.empty() && run.findings.severity(Cause::kLabelsMayShift) == Severity::kError;
}

}  // namespace dsverify::recover
