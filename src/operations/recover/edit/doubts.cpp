#include "operations/recover/edit/doubts.hpp"

#include <algorithm>

#include "core/base/text.hpp"
#include "core/io/path.hpp"
#include "core/io/whole_files.hpp"
#include "formats/media/sample/folders.hpp"
#include "formats/media/sample/impostor.hpp"
#include "meaning/annotation/yolo_config.hpp"
#include "meaning/content/loader/class_folders.hpp"
#include "operations/recover/edit/outside_index.hpp"
#include "operations/recover/edit/unexplained.hpp"

namespace dsverify::recover {
namespace {

// In a small dataset, half of the samples can really be bad, so the guard starts at 50.
constexpr uint64_t kFewestToDoubt = 50;
// Fewer samples than this are too often equal in number by chance.
constexpr uint64_t kFewestInStep = 3;

class Review {
 public:
  Review(Run& run, const PlanUnderReview& plan) : run_(run), plan_(plan) {
    for (const PlannedStep& planned : plan.steps)
      (planned.write ? rewritten_ : going_).insert(planned.step.path);
    sequences_.emplace(plan.files.samples, going_);
    add_stretches();
  }

  std::vector<Finding> doubts() const {
    Paths named;
    for (const Location& sample : plan_.removal.named) named.insert(sample.path);
    for (const std::string& path : going_) {
      const std::optional<Bytes> stem = plan_.files.sidecars->owner_of(path);
      if (stem && !sample::has_image_extension(path)) named.merge(going_with_stem(*stem));
    }
    std::vector<Finding> all;
    for (std::optional<Finding> doubt :
         {unexplained_inside(), unexplained_beside(), sequences_->pairs_split(), containers_in_step(),
          lists_in_step(), sequences_->folder_emptied(),
          sequences_->gap_left(named, content::class_folders_of(run_.dataset.listing))}) {
      if (doubt) all.push_back(std::move(*doubt));
    }
    return all;
  }

 private:
  // Samples that a loader may go through in order.
  struct Stretch {
    std::string path;
    uint64_t samples = 0;
    bool changes = false;
    bool is_container = false;
  };

  Paths going_with_stem(Bytes stem) const {
    return {going_.lower_bound(stem), going_.lower_bound(std::string(stem) + '/')};
  }

  void add_stretches() {
    std::map<std::string, uint64_t> totals;  // with the folders below
    for (const auto& [folder, state] : sequences_->folders()) {
      stretches_.push_back({folder, state.first, state.second});
      for (Bytes above = folder; !above.empty(); above = io::folder_of(above))
        totals[std::string(above)] += state.first;
      totals[""] += state.first;
    }
    for (const auto& [folder, samples] : totals) {
      const auto first = going_.lower_bound(folder.empty() ? "" : folder + "/");
      stretches_.push_back({folder, samples, first != going_.end() && io::relative_to(folder, *first)});
    }
    for (const auto& [path, rows] : plan_.removal.understood)
      stretches_.push_back({path, rows, rewritten_.contains(path)});
    for (const Stretch& stretch : stretches_) {
      if (stretch.changes) sizes_.insert(stretch.samples);
    }
    std::map<std::string, uint64_t> samples_by_family;
    for (const Account& account : plan_.covered.accounts)
      samples_by_family[family_of_container(account.path)] += account.decoded + account.failed;
    for (const Account& account : plan_.covered.accounts) {
      const Stretch stretch{account.path, account.decoded + account.failed, rewritten_.contains(account.path),
                            true};
      if (stretch.changes)
        sizes_.insert({stretch.samples, samples_by_family[family_of_container(account.path)]});
      if (!has_own_labels(account)) stretches_.push_back(stretch);
    }
  }

  bool is_explained(const std::string& path) const {
    if (plan_.removal.understood.contains(path)) return true;
    const bool goes = going_.contains(path);
    if (const std::optional<Bytes> stem = plan_.files.sidecars->owner_of(path))
      return !goes || going_with_stem(*stem).size() > 1;
    // A bad file of labels takes its image along. A bad array or stack that is no sample may be the labels of
    // all.
    if (goes && plan_.bad.contains({path}))
      return io::extension_of(path) != "npy" && !sample::has_image_extension(path);
    // These are the files of boxes, the configurations and the indexes that the check could read. It also
    // reads the headers of arrays, and lists whose images are not here.
    const Marks marks = run_.ledger.marks_of(path);
    const File* file = run_.dataset.listing.find(path);
    if ((marks & mark::kUnderstood) != 0 && !plan_.removal.read_as_lists.contains(path) &&
        format_of(run_.dataset, *file, run_.runtime.io) == nullptr)
      return !is_config_with_list_in_step(path);
    return plan_.explained.contains(path) || is_label_free(run_.dataset.on_disk(path), sizes_);
  }

  bool is_config_with_list_in_step(const std::string& path) const {
    using annotation::YoloConfig;
    if (!path.ends_with(".yaml") && !path.ends_with(".yml")) return false;
    const std::optional<YoloConfig> config = YoloConfig::read(
        io::name_of(path), io::read_start(run_.dataset.on_disk(path), YoloConfig::kMostBytesNeeded));
    const auto is_in_step = [&](uint64_t size) {
      return size >= kFewestInStep && config->other_lengths.contains(size);
    };
    return config && std::any_of(sizes_.begin(), sizes_.end(), is_in_step);
  }

  // A manifest may leave out a file that the loader reads all the same.
  std::vector<std::string> unlisted_files() const {
    Dataset all = run_.dataset.unlisted();
    if (run_.dataset.listing.excluded != 0) all.list({}, {}, run_.runtime.io);
    std::vector<std::string> paths;
    for (const File& file : all.listing.files) {
      if (run_.dataset.listing.find(file.path.text()) == nullptr) paths.push_back(file.path.text());
    }
    for (const io::Listing::Oddity& oddity : run_.dataset.listing.oddities) paths.push_back(oddity.path);
    // Ultralytics names a cache after its folder of labels or its list. Any other may be the user's own.
    const io::Listing& listing = run_.dataset.listing;
    for (const std::string& path : run_.dataset.by_products.names()) {
      const std::string stem(io::without_extension(path));
      if (path.ends_with(".cache") && !listing.has_files_in(stem) && listing.find(stem + ".txt") == nullptr)
        paths.push_back(path);
    }
    std::erase_if(paths, sample::has_image_extension);
    return paths;
  }

  std::optional<Finding> unexplained_inside() const {
    std::vector<std::string> unexplained;
    for (const std::vector<std::string>& paths : {plan_.files.others, unlisted_files()})
      std::copy_if(paths.begin(), paths.end(), std::back_inserter(unexplained),
                   [&](const std::string& path) { return !is_explained(path); });
    for (const Account& account : plan_.covered.accounts) {
      if (account.decoded + account.failed == 0 && !rewritten_.contains(account.path))
        unexplained.push_back(account.path);
    }
    if (unexplained.empty()) return std::nullopt;
    Finding finding{.cause = Cause::kUnexplained, .detail = unexplained.front()};
    for (size_t i = 1; i < unexplained.size(); ++i) add_example(finding, unexplained[i]);
    return finding;
  }

  std::optional<Finding> unexplained_beside() const {
    Surroundings surroundings{sizes_, plan_.quarantine.folder()};
    for (const std::string& path : going_) {
      if (sample::has_image_extension(path)) surroundings.changed_sample = path;
    }
    for (const Account& account : plan_.covered.accounts) {
      if (rewritten_.contains(account.path)) surroundings.changed_container = account.path;
    }
    const std::optional<std::string> path = first_unexplained_beside(run_.dataset, surroundings);
    return path ? std::optional(Finding{Cause::kCleanOfPart, "", *path}) : std::nullopt;
  }

  // A container's samples are not compared by name, so any that has about as many as another may run beside
  // it.
  std::optional<Finding> containers_in_step() const {
    std::map<std::string, const Stretch*> families;
    for (const Stretch& stretch : stretches_) {
      if (!stretch.is_container) continue;
      const Stretch*& example = families[family_of_container(stretch.path)];
      if (example == nullptr || (stretch.changes && !example->changes)) example = &stretch;
    }
    for (const auto& [family, one] : families) {
      for (const Stretch& other : stretches_) {
        if ((!one->changes && !other.changes) || one->samples < kFewestInStep ||
            !are_nearly_equal(one->samples, other.samples))
          continue;
        if (are_of_two_splits(one->path, other.path) || plan_.removal.named_containers.contains(one->path) ||
            (other.is_container && family_of_container(other.path) == family))
          continue;
        return one->changes
                   ? Finding{Cause::kLabelsMayShift, one->path, other.path.empty() ? "." : other.path}
                   : Finding{Cause::kLabelsMayShift, other.path, one->path};
      }
    }
    return std::nullopt;
  }

  // Two lists of one length may be read line by line, one for each side of a pair.
  std::optional<Finding> lists_in_step() const {
    const auto rows_cut_from = [&](const std::string& path) {
      const auto edit = plan_.removal.edits.find(path);
      return edit != plan_.removal.edits.end() ? edit->second.rows : annotation::Rows();
    };
    std::map<std::tuple<Bytes, std::string, uint64_t>, std::map<Bytes, const std::string*>> first_by_split;
    for (const auto& [path, rows] : plan_.removal.understood) {
      const std::string extension = io::extension_of(path);
      if (rows < kFewestInStep || extension == "json") continue;
      auto& alike = first_by_split[{io::folder_of(path), extension, rows}];
      for (const auto& [split, other] : alike) {
        if (!are_of_two_splits(path, *other) && rows_cut_from(path) != rows_cut_from(*other))
          return Finding{Cause::kLabelsMayShift, *other, path};
      }
      alike.emplace(sample::split_of(path), &path);
    }
    return std::nullopt;
  }

  Run& run_;
  const PlanUnderReview& plan_;
  Paths going_;
  Paths rewritten_;
  std::optional<Sequences> sequences_;
  std::vector<Stretch> stretches_;
  std::set<uint64_t> sizes_;  // of those that change
};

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

PlainFiles::PlainFiles(const Dataset& dataset, const verify::Covered& covered) {
  std::set<Bytes> containers;
  for (const Account& account : covered.accounts) containers.insert(account.path);
  const std::vector<File>& files = dataset.listing.files;
  const auto is_image = [](const File& file) {
    const Bytes name = file.path.name();
    // A TIFF such as train-labels.tif may have a page for each sample, and labels.png a pixel.
    const bool may_be_stack = (io::extension_of(name).starts_with("tif") || name.starts_with("labels.")) &&
                              std::none_of(name.begin(), name.end(), is_digit) &&
                              sample::side_named(name) == sample::Side::kTargets;
    return sample::has_image_extension(name) && !name.starts_with("._") && !may_be_stack;
  };
  const bool has_images = std::any_of(files.begin(), files.end(), is_image);
  for (const File& file : files) {
    std::string path = file.path.text();
    const bool is_sample = has_images ? is_image(file) : containers.empty() && is_numbered_array(path);
    if (!containers.contains(path)) (is_sample ? samples : others).push_back(std::move(path));
  }
  sidecars.emplace(samples, others, Sidecars::Stem::kToLastDot);
}

bool has_own_labels(const Account& container) {
  const uint64_t images = container.decoded + container.failed;
  return images != 0 && 2 * container.records >= 3 * images;
}

// Two cameras may be cam0 and cam1, so only a name that is all digits, or has three in a row, is a shard's.
std::string family_of_container(Bytes path) {
  const Bytes own = content::folder_for_container(path);
  const Bytes name = io::name_of(own);
  std::string family(own.substr(0, own.size() - name.size()));
  for (size_t at = 0; at < name.size();) {
    const size_t digits = std::min(name.find_first_not_of("0123456789", at), name.size()) - at;
    const bool is_number_of_shard = digits >= 3 || digits == name.size();
    family += is_number_of_shard ? "#" : name.substr(at, std::max<size_t>(digits, 1));
    at += std::max<size_t>(digits, 1);
  }
  return family;
}

bool report_doubts(Run& run, const PlanUnderReview& plan, std::vector<Finding> doubts) {
  if (plan.steps.empty()) return false;
  for (Finding& doubt : Review(run, plan).doubts()) doubts.push_back(std::move(doubt));
  if (const std::optional<OutsideIndex> outside = find_outside_index(run.dataset, plan.steps))
    doubts.push_back({Cause::kCleanOfPart, outside->shard, outside->index});
  if (const std::optional<Finding> too_much = too_much_in(run.dataset, plan.covered, plan.steps))
    doubts.push_back(*too_much);
  for (const Finding& doubt : doubts) run.findings.add_for_files(doubt, {});
  return !doubts.empty() && run.findings.severity(Cause::kLabelsMayShift) == Severity::kError;
}

}  // namespace dsverify::recover
