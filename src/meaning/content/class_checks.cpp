#include <algorithm>

#include "core/io/path.hpp"
#include "meaning/content/checks.hpp"
#include "meaning/infer/vocabulary.hpp"
#include "meaning/profile/profiler.hpp"

namespace dsverify::content {

using namespace model;

namespace {

// The number of images of each class, by its name.
using Classes = std::map<std::string, uint64_t>;

// By the folder that holds them. Loaders number an empty folder too.
std::map<std::string, Classes> find_classes(const Checking& checking) {
  std::map<std::string, Classes> by_parent;
  for (const Split& split : checking.description.splits) {
    if (std::ranges::none_of(split.samples, &Pattern::has_class)) continue;
    std::pair<uint32_t, uint64_t*> latest{UINT32_MAX, nullptr};  // a folder, and the count of its class
    for (const Item* sample : checking.relations.samples_of(split)) {
      for (auto pattern = split.samples.begin();
           sample->folder != latest.first && pattern != split.samples.end(); ++pattern) {
        const std::string path = checking.path_of(*sample);
        const Bytes name = pattern->has_class() ? pattern->match(path).value_or(Pattern::Match{}).folder : "";
        if (name.empty()) continue;
        const Bytes parent = io::folder_of(Bytes(path.data(), name.data() + name.size()));
        latest = {sample->folder, &by_parent[std::string(parent)][std::string(name)]};
      }
      if (sample->folder == latest.first) ++*latest.second;
    }
  }
  Items& items = checking.tree.items;
  for (auto& [parent, classes] : by_parent) {
    for (const Folder* child : items.children(*items.folder_at(parent))) {
      if (items.below(*child).empty() && !io::name_of(child->path).starts_with('.') &&
          !checking.description.is_other(child->path))
        classes.emplace(io::name_of(child->path), 0);
    }
  }
  return by_parent;
}

// The same for the splits of one dataset: the path without the folder that names the split.
std::string family_of_split(Bytes folder) {
  for (Bytes above = folder; !above.empty(); above = io::folder_of(above)) {
    if (!infer::split_of(io::name_of(above)).empty())
      return io::join(io::folder_of(above), "*") + std::string(folder.substr(above.size()));
  }
  return std::string(folder);
}

// Compares a split with the one that the model is trained on.
void compare_classes(Reporter& reporter, const std::string& folder, const Classes& classes,
                     const std::string& main_folder, const Classes& main) {
  Finding finding{Cause::kClassesDiffer, folder};
  std::set<std::string> in_any_case;
  for (const auto& [name, images] : main) in_any_case.insert(ascii_lower(name));
  const bool shares_one = std::ranges::any_of(
      classes, [&](const auto& each) { return in_any_case.contains(ascii_lower(each.first)); });
  const auto filled = std::ranges::count_if(classes, [](const auto& each) { return each.second != 0; });
  for (const auto& [name, images] : classes) {
    if (images == 0 && filled > 1) {
      add_example(finding, name, {Reason::kEmptyClass});
    } else if (shares_one && !main.contains(name)) {
      add_example(finding, name, {Reason::kClassOnlyHere, main_folder.empty() ? "." : main_folder});
    }
  }
  for (const auto& [name, images] : main) {
    if (shares_one && (!classes.contains(name) || (classes.at(name) == 0 && filled <= 1)))
      add_example(finding, name, {Reason::kClassOnlyThere, main_folder.empty() ? "." : main_folder});
  }
  if (finding.count) reporter.add(std::move(finding));
}

}  // namespace

void check_class_names(const Checking& checking, Bytes place, const Classes& names) {
  const std::set<Bytes> known(checking.description.class_names.begin(),
                              checking.description.class_names.end());
  Finding finding{Cause::kUnknownClass, std::string(place)};
  for (const auto& [name, count] : names) {
    if (!known.contains(name)) add_example(finding, name);
  }
  // If it has none of them, these are ids, and its names are for people.
  if (finding.count && finding.count != names.size()) checking.reporter.add(std::move(finding));
}

bool check_class_folders(const Checking& checking) {
  const std::map<std::string, Classes> by_parent = find_classes(checking);
  std::map<std::string, std::string> main_of_family;
  for (const auto& [parent, classes] : by_parent) {
    if (profile::Profiler* profiler = checking.decoding.profiler) profiler->add_class_folders(classes);
    if (checking.decoding.complaint_about({static_cast<int64_t>(classes.size()) - 1}))
      checking.reporter.add({.cause = Cause::kTooManyClasses,
                             .path = parent,
                             .expected = checking.decoding.classes,
                             .actual = classes.size()});
    check_class_names(checking, parent, classes);
    std::string& main = main_of_family.try_emplace(family_of_split(parent), parent).first->second;
    if (infer::split_of(parent) == "train" && infer::split_of(main) != "train") main = parent;
  }
  for (const auto& [parent, classes] : by_parent) {
    const std::string& main = main_of_family.at(family_of_split(parent));
    compare_classes(checking.reporter, parent, classes, main, by_parent.at(main));
  }
  return !by_parent.empty();
}

}  // namespace dsverify::content
