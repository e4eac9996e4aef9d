#include "meaning/gallery/browsing.hpp"

#include "core/base/parallel.hpp"

namespace dsverify::gallery {

bool Browsing::is_sample(const model::Item& item) const {
  return item.kind != model::Item::Kind::kContainer &&
         structure.relations().claim_on(item).role == content::Claim::Role::kSample;
}

std::string Browsing::split_of(const Location& location) const {
  return content::name_of_first_split(membership.standings_of(location));
}

std::vector<std::string> Browsing::splits_of(const model::Item& item) const {
  return content::names_of_splits(membership.standings_of(item));
}

void Browsing::read(const std::vector<const model::Item*>& items,
                    const std::function<void(const model::Item&, Bytes content)>& on_content) const {
  content::Tree& tree = structure.tree;
  const auto read_at_hand = [&](size_t i) {
    if (tree.is_like_a_file(*items[i]))
      tree.read(*items[i], [&](const io::Source& file) {
        on_content(*items[i], file.read(0, model::kLargestLabels).bytes());
      });
  };
  parallel::for_each_index(items.size(), read_at_hand, parallel::kWaitsOnCalls);

  std::map<Location, const model::Item*> records;
  std::vector<Location> locations;
  for (const model::Item* item : items) {
    if (!tree.is_like_a_file(*item)) records.emplace(locations.emplace_back(tree.location_of(*item)), item);
  }
  const auto on_record = [&](const Location& location, Bytes content) {
    if (const auto found = records.find(location); found != records.end())
      on_content(*found->second, content);
  };
  content::SecondLook{.on_content = on_record}.take(run, &described, locations);
}

}  // namespace dsverify::gallery
