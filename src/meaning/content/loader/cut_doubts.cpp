#include "meaning/content/loader/cut_doubts.hpp"

#include <unordered_set>

namespace dsverify::content {
namespace {

// Labels that have fewer rows each are texts, such as captions, and no classes.
constexpr size_t kFewestRowsForEachClass = 5;

// Loaders number the classes that they find, so each later one would get another number.
const annotation::Reference* last_of_its_class(const annotation::ReferenceSet& images,
                                               const annotation::Rows& cut) {
  std::unordered_set<uint32_t> staying;
  for (const annotation::Reference& image : images.references) {
    if (!cut.contains(image.row)) staying.insert(image.label);
  }
  if (staying.size() * kFewestRowsForEachClass > images.references.size()) return nullptr;
  for (const annotation::Reference& image : images.references) {
    if (image.label != 0 && !staying.contains(image.label)) return &image;
  }
  return nullptr;
}

}  // namespace

std::optional<Finding> doubt_about_cut(const std::string& path, const annotation::Annotations& annotations,
                                       const annotation::Rows& cut) {
  if (annotations.by_position)
    return Finding{Cause::kLabelsMayShift, path, "the field " + *annotations.by_position};
  const annotation::ReferenceSet& images = annotations.sets[0];
  for (const annotation::Reference& image : images.references) {
    if (cut.contains(image.row) && annotations.nameless_rows.contains(image.row + 1))
      return Finding{Cause::kUnsureGuess, path, "the row after " + std::string(image.name)};
  }
  if (const annotation::Reference* last = last_of_its_class(images, cut))
    return Finding{Cause::kFolderWouldEmpty, path, std::string(last->name)};
  return std::nullopt;
}

}  // namespace dsverify::content
