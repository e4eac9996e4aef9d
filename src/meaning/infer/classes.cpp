#include "meaning/infer/classes.hpp"

#include <algorithm>

#include "core/io/path.hpp"
#include "meaning/infer/vocabulary.hpp"

namespace dsverify::infer {

using namespace model;

namespace {

bool names_a_split(Bytes name) { return says(name, sense::kSplit) || !purpose_of(name).empty(); }

// Those of its words that say nothing about datasets, such as the bullet of bullet_train.
std::vector<std::string> foreign_words_of(Bytes name) {
  std::vector<std::string> words = words_of(name);
  std::erase_if(words, [](Bytes word) { return names_a_split(word) || !says(word, sense::kUnknown); });
  return words;
}

// Splits are named after one pattern, so all of their names start with the split, or none does.
bool are_named_alike(const std::vector<const Folder*>& folders) {
  std::set<bool> starts;
  for (const Folder* folder : folders) starts.insert(names_a_split(words_of(io::name_of(folder->path))[0]));
  return starts.size() < 2;
}

}  // namespace

std::vector<const Folder*> splits_that_may_be_classes(const std::vector<const Folder*>& siblings) {
  std::map<std::vector<std::string>, std::vector<const Folder*>> by_foreign_words;
  for (const Folder* folder : siblings) {
    const Bytes name = io::name_of(folder->path);
    if (names_a_split(name)) by_foreign_words[foreign_words_of(name)].push_back(folder);
  }
  std::vector<const Folder*> doubtful;
  for (const auto& [words, folders] : by_foreign_words) {
    if (words.empty() || folders.size() > 1) return {};
    if (folders[0]->images != 0) doubtful.push_back(folders[0]);
  }
  return doubtful;
}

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
    std::vector<const Folder*> no_splits = splits_that_may_be_classes(children);
    if (are_named_alike(no_splits)) no_splits.clear();
    const auto wraps = [&](const Folder* child) {
      const Bytes name = io::name_of(child->path);
      return says_only(name, sense::kImages) ||
             (names_a_split(name) && std::ranges::count(no_splits, child) == 0) ||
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
