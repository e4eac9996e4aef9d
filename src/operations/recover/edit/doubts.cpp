#include "operations/recover/edit/doubts.hpp"

#include <algorithm>

#include "formats/media/sample/impostor.hpp"
#include "meaning/conventions/databases/layouts.hpp"
#include "meaning/infer/classes.hpp"
#include "meaning/infer/vocabulary.hpp"
#include "operations/recover/edit/outside_index.hpp"
#include "operations/recover/edit/shard_indexes.hpp"
#include "operations/recover/edit/unexplained.hpp"

namespace dsverify::recover {
namespace {

using content::Claim;
using model::Item;

// In a small dataset, half of the samples can really be bad, so the guard starts at 50.
constexpr uint64_t kFewestToDoubt = 50;
// Fewer samples than this are too often equal in number by chance.
constexpr uint64_t kFewestInStep = 3;

class Review {
 public:
  Review(Run& run, const PlanUnderReview& plan)
      : run_(run),
        plan_(plan),
        tree_(plan.structure.tree),
        items_(tree_.items),
        relations_(plan.structure.relations()),
        surroundings_{
            .dataset = run.dataset, .description = plan.structure.description, .own_files = plan.own_files} {
    for (const PlannedStep& planned : plan.steps) {
      if (planned.write) rewritten_.insert(planned.step.path);
      if (!planned.write && sample::has_image_extension(planned.step.path))
        surroundings_.changed_sample = planned.step.path;
    }
    for (const content::Pairing& pairing : relations_.pairings) {
      if (Removal::follows(pairing)) followed_.insert(&pairing);
    }
    add_folders();
    for (const content::Citation& each : relations_.citations) {
      if (each.document != nullptr && each.document->leads_anywhere())
        add({each.document->path, each.document->resolutions[0].targets.size(),
             rewritten_.contains(each.document->path)});
    }
    add_containers();
  }

  std::vector<std::optional<Finding>> doubts() const {
    std::vector doubts = {unexplained_inside(), unexplained_beside()};
    std::vector<infer::Sequences::Sample> images;
    images.reserve(items_.all().size());
    for (const Item& item : items_.all()) {
      if (item.is_image() && tree_.is_like_a_file(item))
        images.push_back({.folder = items_.folder_of(item).path,
                          .name = item.name,
                          .goes = plan_.removal.takes(item),
                          .is_named = item.is_record || plan_.removal.is_named(item)});
    }
    const infer::Sequences sequences(std::move(images));
    doubts.push_back(sequences.folder_emptied());
    if (!plan_.structure.description.guessed) return doubts;
    const std::map<Bytes, uint64_t> classes =
        infer::class_folders(items_, [](const model::Folder&) { return true; });
    doubts.insert(doubts.end(), {sequences.pairs_split(), containers_in_step(), lists_in_step(),
                                 sequences.gap_left(classes)});
    return doubts;
  }

 private:
  // Samples that a loader may go through in order.
  struct Stretch {
    std::string path;
    uint64_t samples = 0;
    bool changes = false;
    bool is_container = false;
  };

  void add(Stretch stretch) {
    if (stretch.changes) surroundings_.sizes.insert(stretch.samples);
    if (stretch.samples != 0) stretches_.push_back(std::move(stretch));
  }

  // Each on its own, and with those below it.
  void add_folders() {
    const auto add_images = [&](const model::Folder& folder, std::span<const Item> items) {
      Stretch stretch{std::string(folder.path)};
      for (const Item& item : items) {
        if (!item.is_image() || !tree_.is_like_a_file(item)) continue;
        ++stretch.samples;
        stretch.changes = stretch.changes || plan_.removal.takes(item);
      }
      add(std::move(stretch));
    };
    for (const model::Folder& folder : items_.folders()) {
      add_images(folder, items_.in(folder));
      if (items_.subtree(folder).size() > 1) add_images(folder, items_.below(folder));
    }
  }

  void add_containers() {
    std::map<std::string, uint64_t> samples_by_family;
    for (const Account& account : plan_.covered.accounts)
      samples_by_family[family_of_container(account.path)] += account.decoded + account.failed;
    for (const Account& account : plan_.covered.accounts) {
      const Stretch stretch{.path = account.path,
                            .samples = account.decoded + account.failed,
                            .changes = rewritten_.contains(account.path),
                            .is_container = true};
      if (stretch.changes) {
        surroundings_.changed_container = account.path;
        surroundings_.sizes.insert({stretch.samples, samples_by_family[family_of_container(account.path)]});
      }
      const Item* container = tree_.find(account.path, "", std::nullopt);
      const bool is_export = container != nullptr && tree_.is_export(*container);
      if (!has_own_labels(account) && !is_export) stretches_.push_back(stretch);
    }
  }

  bool is_explained(const content::Citation& citation) const {
    const infer::Document* document = citation.document;
    if (document == nullptr || document->leads_anywhere()) return true;
    const auto is_in_step = [&](uint64_t size) {
      return size >= kFewestInStep && document->annotations.unread_lengths.contains(size);
    };
    return citation.part->basis == model::Basis::kDeclared ||
           (!document->annotations.selections.empty() &&
            std::ranges::none_of(surroundings_.sizes, is_in_step));
  }

  // For one that is no document.
  bool is_explained(const Item& item) const {
    const Claim& claim = relations_.claim_on(item);
    if (item.is_other || item.kind == Item::Kind::kField || claim.role == Claim::Role::kSample ||
        claim.role == Claim::Role::kDocument)
      return true;
    if (!tree_.is_like_a_file(item) || plan_.structure.is_index_of_shards(item)) return true;
    // A part that has no sample counts only if it has been read as what it is.
    if (claim.pairing != nullptr && followed_.contains(claim.pairing) &&
        (claim.owner != nullptr || item.is_loaded || item.is_image() || plan_.removal.takes(item) ||
         claim.pairing->part->basis == model::Basis::kDeclared))
      return true;
    // A bad array that is no sample may be the labels of all, but a bad image is one image.
    if (item.is_image() && (plan_.structure.description.guessed || plan_.removal.takes(item))) return true;
    return item.is_record ? infer::is_label_free(item.name) || infer::is_named_as_class_table(item.name)
                          : surroundings_.explains(items_.path_of(item));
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
    std::erase_if(paths, [&](const std::string& path) {
      return sample::has_image_extension(path) || surroundings_.explains(path);
    });
    return paths;
  }

  std::optional<Finding> unexplained_inside() const {
    infer::Paths offsets;
    for (const ContainerSummary& shard : plan_.covered.containers) {
      for (std::string& index : indexes_of_offsets(run_.dataset, shard.path))
        offsets.insert(std::move(index));
    }
    Finding finding{Cause::kUnexplained};
    for (const Item& item : items_.all()) {
      if (!is_explained(item) && !offsets.contains(items_.path_of(item)))
        add_unexplained(finding, items_.path_of(item), !item.is_image());
    }
    for (const content::Citation& each : relations_.citations) {
      if (!is_explained(each)) add_unexplained(finding, each.document->path, /*may_be_rows=*/false);
    }
    for (const std::string& path : unlisted_files()) add_unexplained(finding, path, /*may_be_rows=*/false);
    for (const Account& account : plan_.covered.accounts) {
      const Item* item = tree_.find(account.path, "", std::nullopt);
      const bool is_closed =
          item != nullptr && item->kind == Item::Kind::kContainer && !item->is_other && !item->is_open;
      const bool is_unrelated = item != nullptr && item->is_open && !tree_.is_export(*item) &&
                                !plan_.related.contains(account.path);
      if (account.decoded + account.failed == 0 && !rewritten_.contains(account.path) &&
          (is_closed || is_unrelated))
        add_unexplained(finding, std::string(content::folder_for_container(account.path)),
                        /*may_be_rows=*/false);
    }
    return finding.count ? std::optional(finding) : std::nullopt;
  }

  std::optional<Finding> unexplained_beside() const {
    Finding finding{Cause::kCleanOfPart};
    if (const std::optional<std::string> path = surroundings_.first_unexplained_beside())
      add_unexplained(finding, *path, /*may_be_rows=*/false);
    return finding.count ? std::optional(finding) : std::nullopt;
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
            !infer::are_nearly_equal(one->samples, other.samples))
          continue;
        if (infer::are_of_two_splits(one->path, other.path) || plan_.related.contains(one->path) ||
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
    const auto rows_cut_from = [&](const infer::Document* document) {
      const auto cut = plan_.removal.cuts.find(document);
      return cut != plan_.removal.cuts.end() ? cut->second : model::Rows();
    };
    std::map<std::tuple<Bytes, std::string, uint64_t>, std::map<Bytes, const infer::Document*>>
        first_by_split;
    for (const content::Citation& citation : relations_.citations) {
      const infer::Document* list = citation.document;
      if (list == nullptr || !list->leads_anywhere() || list->annotations.labels_objects) continue;
      const size_t rows = list->resolutions[0].targets.size();
      auto& alike = first_by_split[{io::folder_of(list->path), io::extension_of(list->path), rows}];
      for (const auto& [split, other] : alike) {
        if (rows >= kFewestInStep && !infer::are_of_two_splits(list->path, other->path) &&
            rows_cut_from(list) != rows_cut_from(other))
          return Finding{Cause::kLabelsMayShift, other->path, list->path};
      }
      alike.emplace(infer::split_of(list->path), list);
    }
    return std::nullopt;
  }

  Run& run_;
  const PlanUnderReview& plan_;
  content::Tree& tree_;
  model::Items& items_;
  const content::Relations& relations_;
  Surroundings surroundings_;
  std::set<const content::Pairing*> followed_;
  infer::Paths rewritten_;
  std::vector<Stretch> stretches_;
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
  for (std::optional<Finding>& doubt : Review(run, plan).doubts()) {
    if (doubt) doubts.push_back(std::move(*doubt));
  }
  if (const std::optional<OutsideIndex> outside = find_outside_index(run.dataset, plan.steps))
    doubts.push_back({Cause::kCleanOfPart, outside->shard, outside->index});
  if (const std::optional<Finding> too_much = too_much_in(run.dataset, plan.covered, plan.steps))
    doubts.push_back(*too_much);
  for (const Finding& doubt : doubts) run.findings.add_for_files(doubt, {});
  return !doubts.empty() && run.findings.severity(Cause::kLabelsMayShift) == Severity::kError;
}

}  // namespace dsverify::recover
