#include "meaning/infer/cases.hpp"

#include <algorithm>

#include "core/io/path.hpp"
#include "meaning/infer/vocabulary.hpp"

namespace dsverify::infer {

using namespace model;

namespace {

// By their names, those that two or more of the folders have.
std::map<Bytes, std::vector<const Item*>> recurring_volumes(Items& items, const LinkFinder& links,
                                                            const Folder& parent) {
  std::map<Bytes, std::vector<const Item*>> by_name;
  for (const Folder* child : items.children(parent)) {
    for (const Item& item : child->images != 0 && purpose_of(io::name_of(child->path)).empty()
                                ? items.in(*child)
                                : std::span<Item>()) {
      if (is_volume(item) && !links.is_taken(item)) by_name[item.name].push_back(&item);
    }
  }
  std::erase_if(by_name, [](const auto& each) { return each.second.size() < 2; });
  return by_name;
}

}  // namespace

std::vector<Split> find_folders_of_cases(Items& items, LinkFinder& links) {
  std::vector<Split> splits;
  if (std::ranges::none_of(items.all(), is_volume)) return splits;
  const auto is_mask = [](const auto& each) { return says(each.first, sense::kMasks); };
  for (const Folder& parent : items.folders()) {
    const auto by_name = recurring_volumes(items, links, parent);
    const auto scan = std::ranges::max_element(
        by_name, {}, [&](const auto& each) { return is_mask(each) ? 0 : each.second.size(); });
    if (std::ranges::none_of(by_name, is_mask) || is_mask(*scan)) continue;
    const auto pattern_of = [&](Bytes name) {
      return Pattern(io::join(Pattern::escape(parent.path), "{id}/" + Pattern::escape(name)));
    };
    const Bytes purpose = split_of(parent.path);
    Split& split = splits.emplace_back(Split{.name = std::string(purpose.empty() ? kNoSplit : purpose),
                                             .samples = {pattern_of(scan->first)},
                                             .evidence = "Each folder was taken for a case."});
    for (const auto& each : by_name) {
      for (const Item* item : each.second) links.take(*item);
      if (&each == &*scan) continue;
      split.parts.push_back(
          {.is = is_mask(each) ? Part::Is::kMask : Part::Is::kImage,
           .path = pattern_of(each.first),
           .optional = !is_mask(each) && !is_nearly_all(each.second.size(), scan->second.size()),
           .basis = Basis::kGuessed,
           .evidence = is_mask(each) ? "Their name speaks of masks." : "They lie beside the scans."});
    }
  }
  return splits;
}

}  // namespace dsverify::infer
