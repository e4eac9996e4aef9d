#include "formats/media/sample/folders.hpp"

#include <algorithm>

#include "core/io/path.hpp"

namespace dsverify::sample {
namespace {

constexpr Bytes kLetters = "abcdefghijklmnopqrstuvwxyz";

constexpr auto kSplitWords = std::to_array<std::pair<Bytes, Bytes>>({{"train", "train"},
                                                                     {"training", "train"},
                                                                     {"val", "val"},
                                                                     {"valid", "val"},
                                                                     {"validation", "val"},
                                                                     {"test", "test"},
                                                                     {"testing", "test"}});

Bytes split_named(Bytes name) {
  for (const std::string& word : words_of(name)) {
    for (const auto& [known, split] : kSplitWords) {
      if (word == known) return split;
    }
  }
  return {};
}

using Counts = std::map<Bytes, uint64_t>;

bool is_generic(Bytes name) {
  constexpr std::array<Bytes, 6> kGeneric = {"image", "images", "img", "imgs", "jpegimages", "obj"};
  return std::count(kGeneric.begin(), kGeneric.end(), ascii_lower(name)) != 0;
}

// Passes through splits and mere wrapping, down to the first folders that are neither. It does not recurse,
// since a name in an archive can have thousands of folders.
Counts find_classes(const std::map<Bytes, Counts>& children_of) {
  Counts classes;
  for (std::vector<Bytes> pending{""}; !pending.empty();) {
    const auto found = children_of.find(pending.back());
    pending.pop_back();
    if (found == children_of.end()) continue;
    const Counts& children = found->second;
    const auto wraps = [&](const Counts::value_type& child) {
      const Bytes name = io::name_of(child.first);
      return is_generic(name) || !split_named(name).empty() ||
             (children.size() == 1 && children_of.contains(child.first));
    };
    const auto wrappers = static_cast<size_t>(std::count_if(children.begin(), children.end(), wraps));
    if (2 * wrappers <= children.size()) {
      classes.insert(children.begin(), children.end());
    } else {
      for (const auto& [child, images] : children) pending.push_back(child);
    }
  }
  return classes;
}

}  // namespace

Bytes split_of(Bytes path, const std::set<std::string, std::less<>>& classes) {
  Bytes split;
  for (; !path.empty(); path = io::folder_of(path)) {
    const Bytes named = split_named(io::name_of(path));
    if (!named.empty() && !classes.contains(path)) split = named;
  }
  return split;
}

std::vector<std::string> words_of(Bytes name) {
  const std::string lower = ascii_lower(name);
  std::vector<std::string> words;
  for (size_t at = 0; (at = lower.find_first_of(kLetters, at)) != Bytes::npos; at += words.back().size())
    words.push_back(lower.substr(at, lower.find_first_not_of(kLetters, at) - at));
  return words;
}

Side side_named(Bytes name) {
  constexpr auto kInputs =
      std::to_array<Bytes>({"image", "images", "img", "imgs", "jpegimages", "rgb", "input", "inputs"});
  constexpr auto kTargets =
      std::to_array<Bytes>({"label", "labels", "mask", "masks", "gt", "target", "targets", "ann",
                            "annotations", "seg", "depth", "hr", "lr", "hq", "lq", "sharp", "right"});
  Side side = Side::kNone;
  for (const std::string& word : words_of(name)) {
    // As in the classes with_mask and no_mask.
    if (word == "with" || word == "without" || word == "no") return Side::kNone;
    if (std::count(kTargets.begin(), kTargets.end(), word) != 0) return Side::kTargets;
    if (std::count(kInputs.begin(), kInputs.end(), word) != 0) side = Side::kInputs;
  }
  return side;
}

std::map<std::string, uint64_t> class_folders(const std::map<std::string, uint64_t>& images,
                                              const std::vector<std::string>& empty) {
  std::map<Bytes, Counts> children_of;
  for (const auto& [innermost, count] : images) {
    for (Bytes folder = innermost; !folder.empty(); folder = io::folder_of(folder))
      children_of[io::folder_of(folder)][folder] += count;
  }
  for (const Bytes folder : empty) {
    if (children_of.contains(io::folder_of(folder))) children_of[io::folder_of(folder)].emplace(folder, 0);
  }
  const Counts classes = find_classes(children_of);
  return {classes.begin(), classes.end()};
}

}  // namespace dsverify::sample
