#include "sample/folders.hpp"

#include <algorithm>

#include "io/path.hpp"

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
  const std::string lower = ascii_lower(name);
  for (size_t at = 0; at < lower.size();) {
    const Bytes word = Bytes(lower).substr(at, lower.find_first_not_of(kLetters, at) - at);
    for (const auto& [known, split] : kSplitWords) {
      if (word == known) return split;
    }
    at += word.size() + 1;
  }
  return {};
}

// The outermost, because a class can be called "train" or "test_tube".
Bytes split_folder(Bytes path) {
  Bytes found;
  for (; !path.empty(); path = io::folder_of(path)) {
    if (!split_named(io::name_of(path)).empty()) found = path;
  }
  return found;
}

}  // namespace

Bytes split_of(Bytes path) { return split_named(io::name_of(split_folder(path))); }

Bytes class_folder_of(Bytes image_path) {
  constexpr std::array<Bytes, 6> kGeneric = {"image", "images", "img", "imgs", "jpegimages", "obj"};
  const Bytes split = split_folder(io::folder_of(image_path));
  for (Bytes folder = io::folder_of(image_path); folder.size() > split.size();
       folder = io::folder_of(folder)) {
    if (std::count(kGeneric.begin(), kGeneric.end(), ascii_lower(io::name_of(folder))) == 0) return folder;
  }
  return {};
}

}  // namespace dsverify::sample
