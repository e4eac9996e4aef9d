// Finds which samples are partners. partner_rules.cpp judges them.
#include <unordered_map>
#include <unordered_set>

#include "formats/media/sample/folders.hpp"
#include "formats/media/sample/impostor.hpp"
#include "meaning/content/loader/partners.hpp"

namespace dsverify::content {
namespace {

using annotation::PartnerKind;
using annotation::PartnerStem;

class PartnerSearch {
 public:
  explicit PartnerSearch(Catalogue& catalogue) : catalogue_(catalogue) {
    std::vector<Samples> by_number(catalogue.folders().size());
    for (Catalogue::Entry& entry : catalogue.entries()) {
      if (entry.is_sample) by_number[entry.folder].push_back(&entry);
    }
    for (size_t i = 0; i < by_number.size(); ++i) {
      Samples& samples = by_number[i];
      std::sort(samples.begin(), samples.end(),
                [](const auto* a, const auto* b) { return a->name.compare(b->name) < 0; });
      if (!samples.empty()) folders_[catalogue.folders()[i].path] = std::move(samples);
    }
  }

  std::vector<Pairing> run() {
    std::vector<std::string> paths;
    for (const auto& [path, samples] : folders_) paths.push_back(path);
    // A folder of masks may lie beside several of images, and belongs to the one that it fits best.
    std::map<std::string, std::vector<Pairing>> best;
    for (const annotation::PartnerFolders& folders : annotation::find_partner_folders(paths)) {
      std::vector<Pairing> pairings = pair_folders(folders);
      if (count_pairs(pairings) > count_pairs(best[folders.partners]))
        best[folders.partners] = std::move(pairings);
    }
    std::vector<Pairing> all;
    for (auto& [partners, pairings] : best)
      std::move(pairings.begin(), pairings.end(), std::back_inserter(all));
    add_unpaired_splits(all);
    for (const auto& [path, samples] : folders_) pair_within(path, samples, all);
    return all;
  }

 private:
  using Samples = std::vector<Catalogue::Entry*>;
  // By the path from their folder, with the shared part of the stem for a name.
  using Keyed = std::vector<std::pair<std::string, Catalogue::Entry*>>;

  static size_t count_pairs(const std::vector<Pairing>& pairings) {
    size_t count = 0;
    for (const Pairing& pairing : pairings) count += pairing.pairs.size();
    return count;
  }

  void for_each_below(const std::string& root,
                      const std::function<void(Bytes rest, const Samples&)>& on_folder) const {
    if (const auto own = folders_.find(root); own != folders_.end()) on_folder("", own->second);
    for (auto each = folders_.lower_bound(root + "/");
         each != folders_.end() && io::relative_to(root, each->first); ++each)
      on_folder(Bytes(each->first).substr(root.size() + 1), each->second);
  }

  static Bytes first_folder(Bytes path) { return path.substr(0, path.find('/')); }
  // A test split often has no masks, so each split is paired on its own.
  static Bytes split_folder(Bytes path) {
    return sample::split_of(first_folder(path)).empty() ? Bytes() : first_folder(path);
  }

  // The same for the folders that differ only in their split.
  static std::string pattern_of(Bytes folder) {
    std::string pattern;
    for (const std::string& word : annotation::words_of(folder))
      pattern += (sample::split_of(word).empty() ? word : "*") + " ";
    return pattern;
  }

  void add_unpaired_splits(std::vector<Pairing>& pairings) const {
    std::map<std::string, PartnerKind> patterns;
    std::set<std::string, std::less<>> seen;
    for (const Pairing& pairing : pairings) {
      const Bytes below =
          io::relative_to(pairing.images, catalogue_.folder_of(*pairing.pairs[0].image).path).value_or("");
      const std::string root =
          split_folder(below).empty() ? pairing.images : io::join(pairing.images, split_folder(below));
      seen.insert(root);
      if (!sample::split_of(root).empty()) patterns.emplace(pattern_of(root), pairing.kind);
    }
    for (const auto& [path, samples] : folders_) {
      for (Bytes folder = path; !patterns.empty() && !folder.empty() && seen.emplace(folder).second;
           folder = io::folder_of(folder)) {
        const auto pattern = patterns.find(pattern_of(folder));
        if (pattern != patterns.end() && sample::split_of(folder) != "test")
          pairings.push_back({.kind = pattern->second, .place = "", .images = std::string(folder)});
      }
    }
  }

  std::vector<Pairing> pair_folders(const annotation::PartnerFolders& folders) const {
    std::map<Bytes, Keyed> images;  // by split
    std::set<Bytes> image_folders;
    std::unordered_set<Bytes> stems;
    for_each_below(folders.images, [&](Bytes rest, const Samples& samples) {
      image_folders.insert(first_folder(rest));
      for (Catalogue::Entry* image : samples) stems.insert(annotation::image_stem(image->name));
      for (Catalogue::Entry* image : samples)
        images[split_folder(rest)].emplace_back(io::join(rest, PartnerStem::of(image->name).shared), image);
    });
    // By a folder that the images lack, such as X4/ or trimaps/; by split; and by suffix.
    std::map<std::tuple<Bytes, Bytes, std::string>, Keyed> partners;
    for_each_below(folders.partners, [&](Bytes rest, const Samples& samples) {
      const bool own_folder = !image_folders.contains(first_folder(rest)) && split_folder(rest).empty() &&
                              (image_folders.size() == 1 || rest.find('/') != Bytes::npos);
      const Bytes variant = own_folder ? first_folder(rest) : Bytes();
      if (own_folder) rest.remove_prefix(std::min(rest.size(), variant.size() + 1));
      for (Catalogue::Entry* partner : samples) {
        const PartnerStem stem = PartnerStem::of(partner->name);
        const bool has_suffix = !stems.contains(annotation::image_stem(partner->name));
        partners[{variant, split_folder(rest), has_suffix ? stem.role : ""}].emplace_back(
            io::join(rest, stem.shared), partner);
      }
    });
    std::vector<Pairing> pairings;
    for (const auto& [group, keyed] : partners) {
      const auto& [variant, split, role] = group;
      std::string place = folders.partners;
      for (const Bytes more : {variant, split}) place = more.empty() ? place : io::join(place, more);
      const PartnerKind kind =
          folders.scaled
              ? PartnerKind::kScaled
              : annotation::kind_of_mask(place.substr(io::folder_of(folders.partners).size()) + " " + role);
      match(images[split], keyed, {.kind = kind, .place = place, .images = folders.images}, pairings);
    }
    return pairings;
  }

  static void pair_within(const std::string& folder, const Samples& samples, std::vector<Pairing>& pairings) {
    const auto is_mask = [](const Catalogue::Entry* entry) {
      return annotation::ends_in_mask_word(entry->name);
    };
    if (std::none_of(samples.begin(), samples.end(), is_mask)) return;
    Keyed images;
    std::map<std::string, Keyed> masks;
    for (Catalogue::Entry* entry : samples) {
      const PartnerStem stem = PartnerStem::of(entry->name);
      if (is_mask(entry)) masks[stem.role].emplace_back(stem.shared, entry);
      if (!annotation::names_a_mask(entry->name)) images.emplace_back(stem.shared, entry);
    }
    for (const auto& [role, keyed] : masks)
      match(images, keyed, {annotation::kind_of_mask(role), folder}, pairings);
  }

  // The one with the same stem, or else the one whose name is most nearly as long.
  static Catalogue::Entry* closest_to(Bytes name, const Samples& images) {
    const Bytes stem = annotation::image_stem(name);
    const auto distance = [&](const Catalogue::Entry* image) {
      const Bytes other = annotation::image_stem(image->name);
      return std::pair(other != stem,
                       std::max(other.size(), stem.size()) - std::min(other.size(), stem.size()));
    };
    return *std::min_element(images.begin(), images.end(),
                             [&](const auto* a, const auto* b) { return distance(a) < distance(b); });
  }

  static void match(const Keyed& images, const Keyed& partners, Pairing pairing,
                    std::vector<Pairing>& pairings) {
    // Keys leave out case, punctuation and suffixes, so several images may have one.
    std::unordered_map<Bytes, Samples> by_key;
    for (const auto& [key, image] : images) by_key[key].push_back(image);
    std::set<std::pair<Bytes, Bytes>> paired;  // keys and stems
    for (const auto& [key, partner] : partners) {
      const auto found = by_key.find(key);
      if (found == by_key.end()) {
        pairing.lone_partners.push_back(partner);
      } else {
        pairing.pairs.push_back({closest_to(partner->name, found->second), partner});
        paired.emplace(key, annotation::image_stem(pairing.pairs.back().image->name));
      }
    }
    for (const auto& [key, image] : images) {
      if (!paired.contains({key, annotation::image_stem(image->name)})) pairing.lone_images.push_back(image);
    }
    if (2 * pairing.pairs.size() > std::min(partners.size(), images.size()))
      pairings.push_back(std::move(pairing));
  }

  Catalogue& catalogue_;
  std::map<std::string, Samples> folders_;
};

}  // namespace

bool may_have_partner_files(const io::Listing& listing) {
  std::vector<std::string> folders;
  io::Path latest;
  for (const File& file : listing.files) {
    if (!sample::has_image_extension(file.path.name())) continue;
    if (annotation::ends_in_mask_word(file.path.name())) return true;
    if (file.path.folder() != latest) folders.push_back((latest = file.path.folder()).text());
  }
  return !annotation::find_partner_folders(folders).empty();
}

bool may_have_partner_containers(const verify::Inventory& inventory) {
  std::vector<std::string> folders;
  for (const auto& [item, format] : inventory.containers)
    folders.emplace_back(folder_for_container(item.file->path.text()));
  return !annotation::find_partner_folders(folders).empty();
}

std::vector<Pairing> find_pairings(Catalogue& catalogue) { return PartnerSearch(catalogue).run(); }

}  // namespace dsverify::content
