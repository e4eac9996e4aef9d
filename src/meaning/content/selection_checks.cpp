// Holds the images that a configuration such as data.yaml chooses to what its loader needs.
#include <fmt/format.h>

#include <algorithm>
#include <unordered_set>

#include "core/io/path.hpp"
#include "meaning/content/checks.hpp"

namespace dsverify::content {

using namespace model;

namespace {

class SelectionCheck {
 public:
  SelectionCheck(const Checking& checking, const Citation& citation, const Selection& selection)
      : checking_(checking),
        reporter_(checking.reporter),
        items_(checking.tree.items),
        citation_(citation),
        loader_(*citation.document->annotations.loader),
        selection_(selection),
        place_(selection.place.value_or("")),
        images_(checking.relations.images_of(selection)) {}

  // Several splits and configurations may choose one image. `judged` are those that have been.
  void run(std::unordered_set<const Item*>& judged) {
    if (images_.empty()) return report_no_images();
    if (const Item* list = items_.find(place_); list != nullptr && judged.insert(list).second)
      check_lines_of(*list);
    Finding skipped{Cause::kLoaderSkips, place_, std::string(loader_.name)};
    for (const Item* image : images_) {
      if (!judged.insert(image).second) continue;
      if (!loader_.reads(image->name)) {
        add_example(skipped, items_.path_of(*image));
      } else if (image->is_loaded &&
                 std::min(image->size.width, image->size.height) < loader_.shortest_side) {
        reporter_.blame(
            checking_.tree.location_of(*image), Cause::kLoaderDrops,
            Remark::of(Reason::kSideTooShort, {image->size.text(), std::to_string(loader_.shortest_side)}));
      }
    }
    if (skipped.count) reporter_.add(std::move(skipped));
    report_misnamed_labels();
    if (selection_.split != "test") check_for_any_labels();
  }

 private:
  std::string labels_of(const Item& image) const { return loader_.find_labels(items_, image); }

  void check_lines_of(const Item& list) {
    if (const infer::Document* document = checking_.relations.document_at(place_))
      reporter_.add_flaws(list, document->annotations.if_taken_literally, std::nullopt,
                          [](const Flaw&) { return nullptr; });
  }

  void report_no_images() {
    const infer::Document* list = selection_.place ? checking_.relations.document_at(place_) : nullptr;
    const bool is_unread = selection_.place && list == nullptr && items_.find(place_) != nullptr;
    if (selection_.split == "test" || citation_.split->partial || is_unread ||
        (list != nullptr && list->leads_anywhere()))
      return;
    reporter_.add_at(
        checking_.tree.location_of(*citation_.item),
        finding_with(Cause::kSplitMissing, "",
                     Remark::of(Reason::kNoImagesAt, {std::string(selection_.split), selection_.written})));
  }

  void report_misnamed_labels() {
    Finding misnamed = finding_with(Cause::kOddLayout, place_, {Reason::kLabelsInOtherCase});
    for (const Item* image : images_) {
      const std::string due = labels_of(*image);
      if (items_.find(due) != nullptr) continue;
      const Item* near = items_.find_near(due);
      if (near == nullptr)
        near = items_.find(
            fmt::format("{}.{}", io::join(io::folder_of(due), image->name), io::extension_of(due)));
      if (near != nullptr) add_example(misnamed, items_.path_of(*near));
    }
    if (misnamed.count) reporter_.add(std::move(misnamed));
  }

  // Without any, training stops and validation scores nothing.
  void check_for_any_labels() {
    constexpr uint64_t kSizeOfBlankLine = 2;
    const auto has_labels = [&](const Item* image) {
      const Item* labels = items_.find(labels_of(*image));
      return labels != nullptr &&
             (labels->is_record || checking_.tree.file_of(*labels).stamp.size > kSizeOfBlankLine);
    };
    if (std::ranges::any_of(images_, has_labels)) return check_path_above();
    const std::string due(io::folder_of(labels_of(*images_[0])));
    const Part* other = other_labels();
    // A fork of its trainer may have labels of another kind.
    if (other != nullptr && other->convention != citation_.document->convention) return;
    // A list of folders may have one that holds only backgrounds.
    const bool is_all_of_training =
        selection_.split == "train" &&
        std::ranges::count(citation_.document->annotations.selections, "train", &Selection::split) == 1;
    reporter_.add(finding_with(
        is_all_of_training && !citation_.split->partial ? Cause::kSplitMissing : Cause::kOddLayout, place_,
        other != nullptr
            ? Remark::of(Reason::kLabelsElsewhere, {due, std::string(io::folder_of(other->path.start()))})
            : Remark::of(Reason::kSplitWithoutLabels, {due})));
  }

  // A part of the images that lies where the loader does not look.
  const Part* other_labels() const {
    const Split* split = checking_.relations.claim_on(*images_[0]).split;
    if (split == nullptr) return nullptr;
    const auto found = std::ranges::find_if(split->parts, [due = labels_of(*images_[0])](const Part& part) {
      return !part.is_document() && !part.path.match(due);
    });
    return found != split->parts.end() ? &*found : nullptr;
  }

  // The loader goes by an image's whole path, of which the dataset has only the end.
  void check_path_above() {
    const std::string due = loader_.labels_of(checking_.tree.whole_path_of(items_.path_of(*images_[0])));
    const std::string found = checking_.tree.whole_path_of(labels_of(*images_[0]));
    if (due != found && !images_[0]->is_record && !checking_.tree.leads_anywhere(due))
      reporter_.add(finding_with(Cause::kOddLayout, place_,
                                 Remark::of(Reason::kLabelsElsewhere, {std::string(io::folder_of(due)),
                                                                       std::string(io::folder_of(found))})));
  }

  const Checking& checking_;
  Reporter& reporter_;
  Items& items_;
  const Citation& citation_;
  const Loader& loader_;
  const Selection& selection_;
  std::string place_;
  std::vector<Item*> images_;
};

}  // namespace

void check_selections(const Checking& checking) {
  std::unordered_set<const Item*> judged;
  for (const Citation& citation : checking.relations.citations) {
    if (citation.document == nullptr || checking.reporter.is_damaged(*citation.item)) continue;
    for (const Selection& selection : citation.document->annotations.selections)
      SelectionCheck(checking, citation, selection).run(judged);
  }
}

// A cache is named after its folder of labels, or after a list of images.
void check_label_caches(const Checking& checking) {
  Tree& tree = checking.tree;
  for (const File& cache : tree.by_products()) {
    const std::string path = cache.path.text();
    if (!path.ends_with(".cache")) continue;
    const std::string stem(io::without_extension(path));
    const Folder* folder =
        tree.items.folder_at(checking.relations.document_at(stem + ".txt") != nullptr ? "" : stem);
    if (folder == nullptr) continue;
    const std::span<Item> items = tree.items.below(*folder);
    const auto newer = std::ranges::find_if(items, [&](const Item& item) {
      const Pairing* pairing = checking.relations.claim_on(item).pairing;
      return pairing != nullptr && pairing->part->convention != nullptr &&
             tree.file_of(item).stamp.modified_ns > cache.stamp.modified_ns;
    });
    if (newer != items.end())
      checking.reporter.add(
          finding_with(Cause::kOddLayout, path, Remark::of(Reason::kStaleCache, {checking.path_of(*newer)})));
  }
}

}  // namespace dsverify::content
