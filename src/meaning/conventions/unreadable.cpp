#include "meaning/conventions/unreadable.hpp"

#include <algorithm>

#include "core/io/path.hpp"
#include "meaning/infer/vocabulary.hpp"

namespace dsverify::conventions {

using namespace model;

namespace {

// Its zeros are passed over.
bool names_images_in_utf16(Bytes start) {
  std::string text = ascii_lower(start);
  std::erase(text, '\0');
  return std::ranges::any_of(std::array{".jpg", ".jpeg", ".png", ".bmp", ".tif", ".webp"},
                             [&](Bytes extension) { return text.find(extension) != Bytes::npos; });
}

bool has_images(const Input& input) { return input.items.has_images_in_subtree(input.items.folders()[0]); }

}  // namespace

bool is_named_for_a_loader(const Input& input) {
  using namespace infer::sense;
  const Bytes stem = io::without_extension(io::name_of(input.path));
  // With a number, it may be the labels of one image.
  return infer::says_only(stem, kSplit | kLabels | kMasks) && !infer::says(stem, kNumber) &&
         stem != "metadata" && has_images(input);
}

std::optional<Annotations> as_unreadable(const Input& input) {
  const std::optional<Reason> why = why_unreadable(input.start);
  const bool is_failed_copy = why == Reason::kZeros && has_images(input);
  const bool names_images = why == Reason::kUtf16 && names_images_in_utf16(input.start);
  if (!why || !(is_named_for_a_loader(input) || is_failed_copy || names_images)) return std::nullopt;
  return only_flaw(Cause::kBadAnnotation, {*why});
}

}  // namespace dsverify::conventions
