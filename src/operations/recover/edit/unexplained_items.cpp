#include "operations/recover/edit/unexplained_items.hpp"

#include <algorithm>

#include "formats/media/sample/impostor.hpp"
#include "meaning/infer/vocabulary.hpp"
#include "operations/recover/edit/shard_indexes.hpp"

namespace dsverify::recover {
namespace {

using content::Claim;
using model::Item;

class Explanations {
 public:
  Explanations(const PlanUnderReview& plan, const Surroundings& surroundings)
      : plan_(plan),
        surroundings_(surroundings),
        dataset_(surroundings.dataset),
        tree_(plan.structure.tree),
        items_(tree_.items),
        relations_(plan.structure.relations()) {
    for (const content::Pairing& pairing : relations_.pairings) {
      if (Removal::follows(pairing)) followed_.insert(&pairing);
    }
  }

  std::optional<Finding> find_lacking(const infer::Paths& rewritten) const {
    infer::Paths offsets;
    for (const ContainerSummary& shard : plan_.covered.containers) {
      for (std::string& index : indexes_of_offsets(dataset_, shard.path)) offsets.insert(std::move(index));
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
      if (account.samples_met() == 0 && !rewritten.contains(account.path) && (is_closed || is_unrelated))
        add_unexplained(finding, std::string(content::folder_for_container(account.path)),
                        /*may_be_rows=*/false);
    }
    return finding.count ? std::optional(finding) : std::nullopt;
  }

 private:
  bool is_explained(const content::Citation& citation) const {
    const infer::Document* document = citation.document;
    if (document == nullptr || document->leads_anywhere() || document->annotations.predicted_classes != 0)
      return true;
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
    Monitor monitor;
    io::Context uncounted{monitor};
    Dataset all = dataset_.unlisted();
    if (dataset_.listing.excluded != 0) all.list({}, {}, uncounted);
    std::vector<std::string> paths;
    for (const File& file : all.listing.files) {
      if (dataset_.listing.find(file.path.text()) == nullptr) paths.push_back(file.path.text());
    }
    for (const io::Listing::Oddity& oddity : dataset_.listing.oddities) paths.push_back(oddity.path);
    // Ultralytics names a cache after its folder of labels or its list. Any other may be the user's own.
    const io::Listing& listing = dataset_.listing;
    for (const std::string& path : dataset_.by_products.names()) {
      const std::string stem(io::without_extension(path));
      if (path.ends_with(".cache") && !listing.has_files_in(stem) && listing.find(stem + ".txt") == nullptr)
        paths.push_back(path);
    }
    std::erase_if(paths, [&](const std::string& path) {
      return sample::has_image_extension(path) || surroundings_.explains(path);
    });
    return paths;
  }

  const PlanUnderReview& plan_;
  const Surroundings& surroundings_;
  const Dataset& dataset_;
  content::Tree& tree_;
  model::Items& items_;
  const content::Relations& relations_;
  std::set<const content::Pairing*> followed_;
};

}  // namespace

std::optional<Finding> find_unexplained_items(const PlanUnderReview& plan, const Surroundings& surroundings,
                                              const infer::Paths& rewritten) {
  return Explanations(plan, surroundings).find_lacking(rewritten);
}

}  // namespace dsverify::recover
