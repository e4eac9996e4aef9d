#include "meaning/conventions/image_list.hpp"

#include <fmt/format.h>

namespace dsverify::conventions {

using namespace model;

void ImageList::add(const Labels& labels, Bytes split) {
  const size_t row = size();
  images_.references.push_back({.name = annotations.keep_name(labels.image),
                                .split = split,
                                .stated = labels.stated,
                                .reach = labels.reach,
                                .row = static_cast<uint32_t>(row)});
  if (labels.image.empty())
    return annotations.flaws.add({Cause::kBadAnnotation,
                                  Remark::of(Reason::kLacksField, {std::string(name_field_)}),
                                  fmt::format("entry {}", row + 1)});
  names_any_ = true;
  for (size_t kind = 0; kind < labels.files.size(); ++kind) {
    if (labels.files[kind].empty()) continue;
    ReferenceSet& set = files_
                            .try_emplace(kind, ReferenceSet{.role = ReferenceSet::Role::kFiles,
                                                            .names = ReferenceSet::Names::kFiles})
                            .first->second;
    set.references.push_back(
        {.name = annotations.keep_name(labels.files[kind]), .partner_of = static_cast<uint32_t>(row)});
  }
  for (const std::string& name : labels.classes) ++annotations.labels[name];
  for (size_t i = 0; i < labels.shown.size() && input_.sink != nullptr; ++i)
    input_.show(row, labels.shown[i]);
  annotations.flaws.add(labels.flaws, [&](Flaw& flaw) {
    flaw.subject = flaw.subject.empty() ? labels.image : fmt::format("{} of {}", flaw.subject, labels.image);
    flaw.image = row;
  });
}

Annotations ImageList::finish() {
  if (annotations.labels_objects && input_.classes && annotations.labels.size() > *input_.classes)
    annotations.flaws.add({Cause::kListedLabel, Remark::of(Reason::kCategoriesInUse,
                                                           {std::to_string(annotations.labels.size())})});
  if (names_any_) annotations.sets.push_back(std::move(images_));
  for (auto& [kind, set] : files_) annotations.sets.push_back(std::move(set));
  return std::move(annotations);
}

}  // namespace dsverify::conventions
