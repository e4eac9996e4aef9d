#include <algorithm>

#include "core/io/path.hpp"
#include "formats/media/sample/impostor.hpp"
#include "meaning/content/checks.hpp"
#include "meaning/infer/vocabulary.hpp"
#include "meaning/profile/profiler.hpp"

namespace dsverify::content {

using namespace model;

namespace {

// The number of images of each class, by its name.
using Classes = std::map<std::string, uint64_t>;

constexpr Loader kImageFolder{.name = "torchvision's ImageFolder",
                              .extensions = " bmp jpeg jpg pgm png ppm tif tiff webp "};

// By the folder that holds them. Loaders number an empty folder too. `with_parts` is given the folders whose
// samples have more than their classes, and so another loader than ImageFolder.
std::map<std::string, Classes> find_classes(const Checking& checking, std::set<std::string>& with_parts) {
  std::map<std::string, Classes> by_parent;
  for (const Split& split : checking.description.splits) {
    if (std::ranges::none_of(split.samples, &Pattern::has_class)) continue;
    std::pair<uint32_t, uint64_t*> latest{UINT32_MAX, nullptr};  // a folder, and the count of its class
    for (const Item* sample : checking.relations.samples_of(split)) {
      if (sample->folder != latest.first) {
        const std::string path = checking.path_of(*sample);
        const Bytes name = split.class_in(path);
        if (name.empty()) continue;
        const Bytes parent = io::folder_of(Bytes(path.data(), name.data() + name.size()));
        latest = {sample->folder, &by_parent[std::string(parent)][std::string(name)]};
        if (!split.parts.empty()) with_parts.emplace(parent);
      }
      ++*latest.second;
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

// As data/, labels/ and runs/ are not.
bool is_named_as_a_class(Bytes name) {
  using namespace infer::sense;
  return !infer::says(name, kCopies | kRole | kSplit) && !infer::says_only(name, kFiller);
}

// What ImageFolder finds in one of its classes.
enum class Holding { kUsableImages, kOtherImages, kOtherFiles, kNothing };

// `skipped` is given the images that it passes over.
Holding look_into(const Checking& checking, const Folder& folder, Finding& skipped) {
  Holding best = checking.tree.has_excluded_files() ? Holding::kOtherFiles : Holding::kNothing;
  for (const Item& item : checking.tree.items.below(folder)) {
    const bool is_usable = item.kind == Item::Kind::kContainer || kImageFolder.reads(item.name);
    // Depths and normals lie beside photographs, and are no class.
    const bool is_image = item.is_image() && io::extension_of(item.name) != "exr";
    best = std::min(best, is_usable  ? Holding::kUsableImages
                          : is_image ? Holding::kOtherImages
                                     : Holding::kOtherFiles);
    if (!is_usable && is_image && sample::has_image_extension(item.name))
      add_example(skipped, checking.path_of(item));
  }
  return best;
}

// It takes every folder for a class. Returns those at which it stops.
std::set<std::string> check_as_image_folder(const Checking& checking, const std::string& parent) {
  Items& items = checking.tree.items;
  const bool are_all_classes =
      !checking.description.guessed || infer::says(io::name_of(parent), infer::sense::kSplit);
  Finding skipped{Cause::kLoaderSkips, parent, std::string(kImageFolder.name)};
  Finding lost{Cause::kClassWithoutImages, parent};
  Finding doubtful{Cause::kClassesDiffer, parent};
  std::set<std::string> names;
  bool reads_any = false;
  for (const Folder* child : items.children(*items.folder_at(parent))) {
    const std::string name(io::name_of(child->path));
    if (name.starts_with('.') || checking.description.is_other(child->path) ||
        !(are_all_classes || is_named_as_a_class(name)))
      continue;
    const Holding holding = look_into(checking, *child, skipped);
    reads_any = reads_any || holding == Holding::kUsableImages;
    if (holding == Holding::kUsableImages) continue;
    // A folder of other files is more likely no class than one that has lost its images.
    add_example(holding == Holding::kOtherFiles && !are_all_classes ? doubtful : lost, name,
                {holding == Holding::kNothing ? Reason::kEmptyClass : Reason::kNoImageForLoader});
    names.insert(name);
  }
  if (skipped.count) checking.reporter.add(std::move(skipped));
  // If it can read none, the dataset has another loader.
  if (!reads_any) return {};
  if (lost.count) checking.reporter.add(std::move(lost));
  if (doubtful.count) checking.reporter.add(std::move(doubtful));
  return names;
}

// The same for the splits of one dataset: the path without the folder that names the split.
std::string family_of_split(Bytes folder) {
  for (Bytes above = folder; !above.empty(); above = io::folder_of(above)) {
    if (!infer::split_of(io::name_of(above)).empty())
      return io::join(io::folder_of(above), "*") + std::string(folder.substr(above.size()));
  }
  return std::string(folder);
}

// Compares a split with the one that the model is trained on. The `reported` classes have their finding.
void compare_classes(Reporter& reporter, const std::string& folder, const Classes& classes,
                     const std::string& main_folder, const Classes& main,
                     const std::set<std::string>& reported) {
  Finding finding{Cause::kClassesDiffer, folder};
  std::set<std::string> in_any_case;
  for (const auto& [name, images] : main) in_any_case.insert(ascii_lower(name));
  // A detector of anomalies is trained on good/ alone, and its classes have no numbers.
  if (main.size() == 1 && infer::says_only(main.begin()->first, infer::sense::kBackground)) return;
  const bool shares_one = std::ranges::any_of(
      classes, [&](const auto& each) { return in_any_case.contains(ascii_lower(each.first)); });
  const auto filled = std::ranges::count_if(classes, [](const auto& each) { return each.second != 0; });
  for (const auto& [name, images] : classes) {
    if (reported.contains(name)) continue;
    if (images == 0 && filled > 1) {
      add_example(finding, name, {Reason::kEmptyClass});
    } else if (shares_one && !main.contains(name)) {
      add_example(finding, name, {Reason::kClassOnlyHere, main_folder.empty() ? "." : main_folder});
    }
  }
  for (const auto& [name, images] : main) {
    if (shares_one && !reported.contains(name) &&
        (!classes.contains(name) || (classes.at(name) == 0 && filled <= 1)))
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
  std::set<std::string> with_parts;
  const std::map<std::string, Classes> by_parent = find_classes(checking, with_parts);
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
    compare_classes(
        checking.reporter, parent, classes, main, by_parent.at(main),
        with_parts.contains(parent) ? std::set<std::string>() : check_as_image_folder(checking, parent));
  }
  return !by_parent.empty();
}

}  // namespace dsverify::content
