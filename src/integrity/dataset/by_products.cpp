#include "integrity/dataset/by_products.hpp"

#include <algorithm>

#include "core/base/slices.hpp"
#include "core/io/path.hpp"

namespace dsverify {
namespace {

// The path up to its first name that is version control's, or nothing. In a submodule, .git is a file.
Bytes up_to_version_control(Bytes path) {
  Bytes outermost;
  if (!path.starts_with('.') && path.find("/.") == Bytes::npos) return outermost;
  for (; !path.empty(); path = io::folder_of(path)) {
    const Bytes name = io::name_of(path);
    if (name == ".git" || name == ".hg" || name == ".svn") outermost = path;
  }
  return outermost;
}

bool is_name_of_trainers_cache(Bytes name) {
  return name.ends_with(".cache") || (name.starts_with("cache-") && name.ends_with(".arrow"));
}

std::string text_of(io::Path folder) { return folder.text(); }
std::string text_of(const io::Listing::Regular& file) { return file.path.text(); }
std::string text_of(const io::Listing::Oddity& oddity) { return oddity.path; }

// Both lists stay in order of path. `chooses` is called from many threads.
template <class Item>
void move_chosen(std::vector<Item>& from, std::vector<Item>& to, const std::function<bool(Bytes)>& chooses) {
  const std::vector<Item> chosen =
      parallel::take_out_if(from, [&](const Item& item) { return chooses(text_of(item)); });
  const auto first_new = to.insert(to.end(), chosen.begin(), chosen.end());
  std::inplace_merge(to.begin(), first_new, to.end(),
                     [](const Item& a, const Item& b) { return text_of(a) < text_of(b); });
}

}  // namespace

bool is_in_version_control(Bytes path) { return !up_to_version_control(path).empty(); }

bool is_by_product(Bytes path) {
  return is_name_of_trainers_cache(io::name_of(path)) || is_in_version_control(path);
}

ByProducts ByProducts::taken_from(io::Listing& listing) {
  ByProducts taken;
  move_chosen(listing.files, taken.files_, is_by_product);
  move_chosen(listing.folders, taken.folders_, is_in_version_control);
  move_chosen(listing.oddities, taken.oddities_, is_in_version_control);
  return taken;
}

void ByProducts::put_back(io::Listing& listing, const std::function<bool(Bytes path)>& wanted) {
  move_chosen(files_, listing.files, wanted);
  move_chosen(folders_, listing.folders, wanted);
  move_chosen(oddities_, listing.oddities, wanted);
}

std::vector<std::string> ByProducts::names() const {
  std::vector<std::string> names;
  for (const io::Listing::Regular& file : files_) {
    const std::string path = file.path.text();
    const Bytes name = is_in_version_control(path) ? up_to_version_control(path) : Bytes(path);
    if (names.empty() || names.back() != name) names.emplace_back(name);
  }
  return names;
}

}  // namespace dsverify
