// The methods of References that say which rows name which samples.
#include "content/loader/references.hpp"
#include "content/loader/removal.hpp"

namespace dsverify::content {

bool References::has_source(Bytes path) const {
  return std::any_of(sources_.begin(), sources_.end(), [&](const Source& source) {
    return source.path == path && !source.resolutions.empty();
  });
}

std::set<Location> References::samples_of_bad_rows(Bytes path) const {
  std::set<Location> samples;
  for (const Source& source : sources_) {
    if (source.path != path || source.resolutions.empty()) continue;
    for (const size_t image : source.annotations.flaws.unusable_images()) {
      if (const Catalogue::Entry* target = source.resolutions[0].targets[image])
        samples.insert(context_.catalogue.location_of(*target));
    }
  }
  return samples;
}

// The places in its first set.
std::set<size_t> References::images_that_go(const Source& source, Removal& removal) const {
  std::set<size_t> images;
  for (size_t set = 0; set < source.resolutions.size(); ++set) {
    if (!source.is_established(set)) continue;
    const Resolution& resolution = source.resolutions[set];
    const auto look_at = [&](size_t reference, const Location& location) {
      if (location.key) removal.named_containers.insert(location.path);
      if (removal.samples.contains(location))
        images.insert(set == 0 ? reference : source.annotations.sets[set].references[reference].partner_of);
    };
    for (size_t i = 0; i < resolution.targets.size(); ++i) {
      if (resolution.targets[i] != nullptr)
        look_at(i, context_.catalogue.location_of(*resolution.targets[i]));
    }
    for (const Resolution::Group& group : resolution.groups) {
      for (const Resolution::Unmet& unmet : group.unmet) look_at(unmet.reference, unmet.location);
    }
  }
  return images;
}

void References::find_rows(Removal& removal) const {
  for (const Source& source : sources_) {
    for (const size_t image : images_that_go(source, removal)) {
      Removal::Edit& edit = removal.edits[source.path];
      edit.form = source.annotations.form;
      edit.rows.insert(source.annotations.sets[0].references[image].row);
    }
  }
}

}  // namespace dsverify::content
