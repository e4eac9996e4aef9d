// Finds the images that some items are named after.
#pragma once

#include <map>
#include <set>

#include "meaning/infer/ratios.hpp"

namespace dsverify::infer {

// What a stem has around its id.
struct Affix {
  std::string before{};
  std::string after{};

  bool empty() const { return before.empty() && after.empty(); }
  auto operator<=>(const Affix&) const = default;
};

// With its dot. A key that is no file's name has none.
Bytes ending_of(const model::Item& item);
inline Bytes stem_of(const model::Item& item) {
  return item.name.substr(0, item.name.size() - ending_of(item).size());
}

bool is_volume(const model::Item& item);
// From its last separator on, such as the _t1 or the _0000 that gives a scan's modality.
Bytes last_word_of(Bytes stem);

// The parts of a stem that may be an id, the longest first. Of "gt_7_a" they are such as "gt_7" and "7".
std::vector<Bytes> ids_in(Bytes stem);

// The items of one folder that are named after the images of a folder, their home.
struct Matches {
  Affix of_samples{};
  std::map<Affix, std::vector<Pair>> series{};
  size_t count = 0;
};

class SeriesFinder {
 public:
  explicit SeriesFinder(model::Items& items) : items_(items) {}

  // The folders of images that the items of this one may go with, the likeliest first. It may be one itself.
  std::vector<const model::Folder*> homes_for(const model::Folder& own);
  // `group` are items of one folder, in order.
  Matches match(const std::vector<model::Item*>& group, const model::Folder& home);

 private:
  // The children of a folder that have images below them, by their names without a role.
  using Siblings = std::multimap<std::string, const model::Folder*>;

  const Siblings& children_of(const model::Folder& folder);
  std::vector<const model::Folder*> likely_children(const model::Folder& parent, Bytes like);
  std::vector<const model::Folder*> neighbours_of(Bytes top);
  const Affix& affix_of_images(const model::Folder& home);
  bool is_worth_matching(const std::vector<model::Item*>& group, const model::Folder& home,
                         const Affix& affix);
  std::optional<std::pair<Bytes, model::Item*>> find_image(const model::Item& item, const model::Folder& home,
                                                           const Affix& affix);

  model::Items& items_;
  std::unordered_map<const model::Folder*, Siblings> children_;
  std::unordered_map<const model::Folder*, Affix> affixes_;
};

}  // namespace dsverify::infer
