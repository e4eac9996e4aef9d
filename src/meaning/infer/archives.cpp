#include "meaning/infer/archives.hpp"

#include <algorithm>
#include <map>

#include "core/io/path.hpp"
#include "formats/container/formats.hpp"
#include "formats/media/sample/members.hpp"
#include "meaning/infer/vocabulary.hpp"

namespace dsverify::infer {

bool is_archive_of_files(const std::vector<std::string>& members, bool is_alone) {
  std::map<Bytes, std::vector<Bytes>> samples;
  for (const Bytes member : members) {
    const std::optional<Bytes> stem = sample::stem_of_member(member);
    if (stem && !is_label_free(member)) samples[*stem].push_back(member);
  }
  bool has_images = false;
  bool has_masks = false;
  bool has_fields = false;
  std::map<Bytes, bool> is_beside_an_image;  // by ending
  for (const auto& [stem, own] : samples) {
    const bool has_image = std::ranges::any_of(own, container::is_named_as_sample);
    has_images = has_images || has_image;
    has_masks = has_masks || (has_image && says(stem, sense::kMasks | sense::kLow));
    has_fields = has_fields || own.size() > 1;
    for (const Bytes member : own) is_beside_an_image[member.substr(stem.size())] |= has_image;
  }
  const bool has_lone_files =
      std::ranges::any_of(is_beside_an_image, [](const auto& each) { return !each.second; });
  return (has_images && (has_lone_files || has_masks)) || (is_alone && !has_fields);
}

std::optional<model::Item::Kind> kind_of_member(Bytes path, bool is_in_archive_of_files) {
  const Bytes name = io::name_of(path);
  const std::optional<model::Item::Kind> kind =
      sample::is_macos_metadata(path) ? std::nullopt : kind_of_file(name);
  if (!kind || is_in_archive_of_files) return kind;
  const bool is_mask = says(name.substr(std::min(name.find('.'), name.size())), sense::kMasks);
  return kind == model::Item::Kind::kImage && !is_mask ? kind : model::Item::Kind::kField;
}

}  // namespace dsverify::infer
