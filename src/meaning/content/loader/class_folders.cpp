#include "meaning/content/loader/class_folders.hpp"

#include "formats/media/sample/folders.hpp"
#include "formats/media/sample/impostor.hpp"
#include "meaning/annotation/names.hpp"
#include "meaning/content/profiler.hpp"

namespace dsverify::content {
namespace {

// The number of images of each class, by its name.
using Classes = std::map<std::string, uint64_t>;

bool is_left_by_a_file_manager(const File& file) {
  const Bytes name = file.path.name();
  return name == ".DS_Store" || name == "Thumbs.db" || name == "desktop.ini" || name == ".gitkeep";
}

void drop_partner_folders(std::map<std::string, uint64_t>& images) {
  std::vector<std::string> folders;
  folders.reserve(images.size());
  for (const auto& [folder, count] : images) folders.push_back(folder);
  for (const annotation::PartnerFolders& pair : annotation::find_partner_folders(folders)) {
    for (const std::string& root : {pair.images, pair.partners}) {
      images.erase(root);
      images.erase(images.lower_bound(root + "/"), images.lower_bound(root + "0"));
    }
  }
}

// The same for the splits of one dataset: the path without the folder that names the split.
std::optional<std::string> family_of_split(Bytes folder) {
  for (Bytes above = folder; !above.empty(); above = io::folder_of(above)) {
    if (!sample::split_of(io::name_of(above)).empty())
      return io::join(io::folder_of(above), "*") + std::string(folder.substr(above.size()));
  }
  return std::nullopt;
}

// Compares a split with the one that the model is trained on.
void compare_classes(LoaderContext& context, const std::string& folder, const Classes& classes,
                     const std::string& main_folder, const Classes& main) {
  Finding finding{Cause::kClassesDiffer, folder};
  std::set<std::string> in_any_case;
  for (const auto& [name, images] : main) in_any_case.insert(ascii_lower(name));
  const bool shares_one = std::any_of(classes.begin(), classes.end(), [&](const auto& each) {
    return in_any_case.contains(ascii_lower(each.first));
  });
  const auto filled =
      std::count_if(classes.begin(), classes.end(), [](const auto& each) { return each.second != 0; });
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
  if (finding.count) context.reporter.add(std::move(finding));
}

}  // namespace

std::map<std::string, uint64_t> class_folders_of(const io::Listing& listing) {
  std::map<io::Path, uint64_t, io::InOrder> counts;
  for (const File& file : listing.files) {
    if (sample::has_image_extension(file.path.name())) ++counts[file.path.folder()];
  }
  std::map<std::string, uint64_t> images;
  for (const auto& [folder, count] : counts) images[folder.text()] = count;
  drop_partner_folders(images);
  std::vector<std::string> empty;
  for (const io::Path folder : listing.folders) {
    std::string path = folder.text();
    const auto files = listing.files_in(path);
    if (!folder.name().starts_with('.') && std::all_of(files.begin(), files.end(), is_left_by_a_file_manager))
      empty.push_back(std::move(path));
  }
  return sample::class_folders(images, empty);
}

bool check_class_folders(LoaderContext& context) {
  std::map<std::string, Classes> by_parent;
  for (const auto& [folder, count] : class_folders_of(context.run.dataset.listing)) {
    by_parent[std::string(io::folder_of(folder))][std::string(io::name_of(folder))] = count;
    if (context.decoding.profiler != nullptr) context.decoding.profiler->add_class_folder(folder, count);
  }
  std::map<std::string, std::string> main_of_family;
  for (const auto& [parent, classes] : by_parent) {
    if (context.decoding.complaint_about({static_cast<int64_t>(classes.size()) - 1}))
      context.reporter.add({.cause = Cause::kTooManyClasses,
                            .path = parent,
                            .expected = context.decoding.classes,
                            .actual = classes.size()});
    std::string& main =
        main_of_family.try_emplace(family_of_split(parent).value_or(parent), parent).first->second;
    if (sample::split_of(parent) == "train" && sample::split_of(main) != "train") main = parent;
  }
  for (const auto& [parent, classes] : by_parent) {
    const std::string& main = main_of_family.at(family_of_split(parent).value_or(parent));
    compare_classes(context, parent, classes, main, by_parent.at(main));
  }
  return !by_parent.empty();
}

}  // namespace dsverify::content
