// Finds the places that a trainer's configuration names, though it was written for another machine.
#include "core/io/path.hpp"
#include "meaning/conventions/yolo/yolo.hpp"
#include "meaning/infer/readings.hpp"
#include "meaning/infer/vocabulary.hpp"

namespace dsverify::conventions::yolo {

using namespace model;

bool has_images_below(const Items& items, Bytes path) {
  const Folder* folder = items.folder_at(path);
  return folder != nullptr && items.has_images_in_subtree(*folder);
}

std::string under(Bytes top, const std::string& written) {
  return written.starts_with('/') ? written : io::join(top, written);
}

// The top is wherever the trainer kept the dataset, and Roboflow writes ../train/images. So leading folders
// are dropped, though never the one that names the split.
std::optional<std::string> locate(const Input& input, Bytes top, const std::string& written,
                                  bool may_lose_names) {
  constexpr size_t kMostNamesKept = 32;
  const std::string whole = infer::normal_path(under(top, written));
  const std::string own = infer::normal_path(written);
  may_lose_names =
      may_lose_names || own.starts_with('/') || own.starts_with("..") || own.find(':') != Bytes::npos;
  const bool names_split = !infer::split_of(own).empty();
  const Bytes folder = io::folder_of(input.path);
  std::vector<Bytes> bases = {folder, io::folder_of(folder), ""};
  // Each split may have come as an archive of its own, which holds its folder.
  for (const Folder* child : input.items.children(*input.items.folder_at(folder))) {
    if (input.items.container_at(*child) != nullptr && bases.size() < kMostNamesKept)
      bases.push_back(child->path);
  }
  Bytes rest = whole;
  for (size_t names = infer::count_names(rest); names > kMostNamesKept; --names)
    rest.remove_prefix(rest.find('/') + 1);
  for (; (may_lose_names || rest.size() >= own.size()) && (!names_split || !infer::split_of(rest).empty());
       rest.remove_prefix(rest.find('/') + 1)) {
    for (const Bytes base : bases) {
      std::string path = infer::normal_path(io::join(base, rest));
      if (input.items.find(path) != nullptr || has_images_below(input.items, path)) return path;
    }
    if (rest.find('/') == Bytes::npos) break;
  }
  return std::nullopt;
}

bool lies_outside(const Input& input, const std::string& written) {
  const std::string path = infer::normal_path(under(io::folder_of(input.path), written));
  return input.items.folder_at(path) == nullptr && input.reader.is_on_disk(path);
}

}  // namespace dsverify::conventions::yolo
