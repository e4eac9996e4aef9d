#include "meaning/infer/classes.hpp"

#include <algorithm>

#include "core/io/path.hpp"
#include "meaning/infer/vocabulary.hpp"

namespace dsverify::infer {

using namespace model;

// It passes through splits and mere wrapping, down to the first folders that are neither.
std::map<Bytes, uint64_t> class_folders(Items& items, const std::function<bool(const Folder&)>& counts) {
  const std::span<const Folder> folders = items.folders();
  std::vector<uint64_t> images_before(folders.size() + 1);
  for (size_t i = 0; i < folders.size(); ++i)
    images_before[i + 1] =
        images_before[i] + (folders[i].images != 0 && counts(folders[i]) ? folders[i].images : 0);
  const auto images_below = [&](const Folder* folder) {
    return images_before[folder->end_of_subtree] -
           images_before[static_cast<size_t>(folder - folders.data())];
  };
  std::map<Bytes, uint64_t> classes;
  for (std::vector<const Folder*> pending{folders.data()}; !pending.empty();) {
    std::vector<const Folder*> children = items.children(*pending.back());
    pending.pop_back();
    std::erase_if(children, [&](const Folder* child) { return images_below(child) == 0; });
    const auto wraps = [&](const Folder* child) {
      const Bytes name = io::name_of(child->path);
      return says_only(name, sense::kImages) || says(name, sense::kSplit) || !purpose_of(name).empty() ||
             items.container_at(*child) != nullptr ||
             (children.size() == 1 && images_below(child) != child->images);
    };
    if (2 * static_cast<size_t>(std::ranges::count_if(children, wraps)) > children.size()) {
      pending.insert(pending.end(), children.begin(), children.end());
      continue;
    }
    for (const Folder* child : children) classes.emplace(child->path, images_below(child));
  }
  return classes;
}

}  // namespace dsverify::infer
