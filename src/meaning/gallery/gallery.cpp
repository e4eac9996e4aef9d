#include "meaning/gallery/gallery.hpp"

#include <algorithm>

#include "core/report/reasons.hpp"
#include "meaning/content/description_text.hpp"
#include "meaning/gallery/census.hpp"
#include "meaning/gallery/thumbnail.hpp"
#include "meaning/profile/profiler.hpp"

namespace dsverify::gallery {
namespace {

using State = sample::Sample::State;

constexpr size_t kMostThumbnails = 48;
constexpr size_t kMostLeaksShown = 12;
constexpr uint64_t kMostElementsDrawn = 200 * kMiB;

void scale(Box& box, const Box& frame) {
  box = {box.x * frame.width, box.y * frame.height, box.width * frame.width, box.height * frame.height};
}

void put_in_pixels(Label& label, const Box& frame) {
  if (std::exchange(label.unit, Label::Unit::kPixels) != Label::Unit::kFractions) return;
  const auto scale_all = [&](std::vector<Point>& points) {
    for (Point& point : points) point = {point.x * frame.width, point.y * frame.height};
  };
  if (label.box) scale(*label.box, frame);
  for (Box& patch : label.patches) scale(patch, frame);
  std::ranges::for_each(label.outlines, scale_all);
  scale_all(label.points);
}

class GalleryMaker {
 public:
  GalleryMaker(const Browsing& browsing, const Report& report)
      : browsing_(browsing), report_(report), picks_(Picks::of(browsing, report)) {}

  Gallery make() {
    // The first look finds out which samples load, and which are too large to draw.
    std::vector<Location> named = locations_in_report();
    std::vector<Location> all = named;
    for (const auto& [split, spread] : picks_.spread) all.insert(all.end(), spread.begin(), spread.end());
    seen_ = sight(browsing_, all, Drawing::kNo, picks_.last_offsets);
    const std::vector<Location> others = pick_others();
    draw(std::move(named), others);

    const Profile* decoded = report_.whole_profile();
    const Census census(labelling_, picks_, seen_, decoded);
    Gallery gallery{.splits = census.splits(),
                    .classes = census.classes(),
                    .description = content::description_text(browsing_.structure)};
    if (decoded == nullptr) gallery.profile = profile_of_spread();
    for (const Picks::Named& each : picks_.named) {
      if (seen_.contains(each.location))
        gallery.thumbnails.push_back(thumbnail_at(each.location, census, &each));
    }
    for (const Location& location : others) gallery.thumbnails.push_back(thumbnail_at(location, census));
    for (const Leak& leak : leaks()) {
      gallery.leaks.push_back(
          {thumbnail_at(leak.original, census), thumbnail_at(leak.location, census), leak.is_exact});
      gallery.leaks.back().original.split = leak.original_split;
      gallery.leaks.back().copy.split = leak.split;
    }
    for (const auto& [group, is_exact] : duplicates())
      gallery.duplicates.push_back(
          {thumbnail_at(group->locations[0], census), thumbnail_at(group->locations[1], census), is_exact});
    return gallery;
  }

 private:
  std::vector<Leak> leaks() const { return evenly_picked(report_.leaks, kMostLeaksShown); }

  // The largest groups of copies that start with two of one split, each with whether they are exact.
  std::vector<std::pair<const Profile::Copies*, bool>> duplicates() const {
    std::vector<std::pair<const Profile::Copies*, bool>> groups;
    if (!report_.profile) return groups;
    for (const bool is_exact : {true, false}) {
      for (const Profile::Copies& group :
           is_exact ? report_.profile->most_copied : report_.profile->most_near_copied) {
        if (browsing_.split_of(group.locations[0]) == browsing_.split_of(group.locations[1]))
          groups.emplace_back(&group, is_exact);
      }
    }
    return groups;
  }

  // Their containers are then read as far as need be.
  std::vector<Location> locations_in_report() {
    std::vector<Location> locations;
    for (const Picks::Named& each : picks_.named) locations.push_back(each.location);
    for (const Leak& leak : leaks()) locations.insert(locations.end(), {leak.original, leak.location});
    for (const auto& [group, is_exact] : duplicates())
      locations.insert(locations.end(), {group->locations[0], group->locations[1]});
    for (const Location& location : locations) picks_.last_offsets.erase(location.path);
    return locations;
  }

  bool has_loaded(const Location& location) const {
    const auto found = seen_.find(location);
    return found != seen_.end() && found->second.sample.state == State::kLoaded;
  }

  // Each split gets an equal share of the room that is left, and the largest comes first.
  std::vector<Location> pick_others() const {
    std::vector<std::vector<Location>> splits;
    for (auto [split, spread] : picks_.spread) {
      std::erase_if(spread, [&](const Location& location) {
        return !has_loaded(location) ||
               std::ranges::count(picks_.named, location, &Picks::Named::location) != 0;
      });
      splits.push_back(std::move(spread));
    }
    std::ranges::stable_sort(splits, {}, &std::vector<Location>::size);
    std::vector<Location> others;
    for (size_t i = 0; i < splits.size(); ++i) {
      const size_t room = kMostThumbnails - picks_.named.size() - others.size();
      const std::vector<Location> some = evenly_picked(splits[i], room / (splits.size() - i));
      others.insert(others.begin(), some.begin(), some.end());
    }
    return others;
  }

  void draw(std::vector<Location> shown, const std::vector<Location>& others) {
    shown.insert(shown.end(), others.begin(), others.end());
    std::set<const model::Item*> items;
    for (const Location& location : shown) items.insert(browsing_.structure.tree.find(location));
    items.erase(nullptr);
    labelling_ = Labelling::of(browsing_, items);
    for (const auto& [location, sighting] : seen_) {
      for (const Label& label : sighting.labels) labelling_.unstated_boxes.note(label);
    }
    std::erase_if(shown, [&](const Location& location) {
      return !seen_.contains(location) || seen_.at(location).elements > kMostElementsDrawn;
    });
    drawn_ = sight(browsing_, shown, Drawing::kYes, picks_.last_offsets);
  }

  Profile profile_of_spread() const {
    profile::Profiler profiler;
    for (const auto& [split, spread] : picks_.spread) {
      for (const Location& location : spread) {
        if (has_loaded(location)) profiler.add(location, seen_.at(location).sample);
      }
    }
    return std::move(profiler.profile());
  }

  Thumbnail thumbnail_at(const Location& location, const Census& census,
                         const Picks::Named* named = nullptr) const {
    Thumbnail thumbnail{.location = location, .split = browsing_.split_of(location)};
    if (!seen_.contains(location)) return thumbnail;
    const Sighting& sighting = (drawn_.contains(location) ? drawn_ : seen_).at(location);
    const sample::Sample& sample = sighting.sample;
    thumbnail.caption =
        sample.state == State::kLoaded ? sample.tensors[0].shape.text() : report::phrase(sample.remark);
    if (!sample.tensors.empty()) thumbnail.frame = frame_of(sample.tensors[0]);
    if (!sample.tensors.empty() && !sighting.jpegs.empty()) {
      thumbnail.jpeg = sighting.jpegs[0];
      thumbnail.partners.assign(sighting.jpegs.begin() + 1, sighting.jpegs.end());
    }
    if (named != nullptr) mark_problem(*named, sighting, thumbnail);

    thumbnail.labels = sighting.labels;
    if (const auto more = labelling_.labels.find(browsing_.structure.tree.find(location));
        more != labelling_.labels.end())
      thumbnail.labels.insert(thumbnail.labels.end(), more->second.begin(), more->second.end());
    for (Label& label : thumbnail.labels) {
      census.name(label);
      labelling_.unstated_boxes.settle(label);
      put_in_pixels(label, label.kind == Label::Kind::kArea ? thumbnail.bad_mask.value_or(thumbnail.frame)
                                                            : thumbnail.frame);
    }
    return thumbnail;
  }

  // A mask is stretched over its image, unless its size is the problem.
  static void mark_problem(const Picks::Named& named, const Sighting& sighting, Thumbnail& thumbnail) {
    const Cause cause = named.finding->cause;
    thumbnail.problem = code(cause);
    thumbnail.severity = named.finding->severity;
    thumbnail.bad_box = named.box;
    if (thumbnail.bad_box && thumbnail.bad_box->relative) scale(*thumbnail.bad_box, thumbnail.frame);
    if ((cause == Cause::kPartnerSize || cause == Cause::kStatedSize) &&
        sighting.mask_frame != thumbnail.frame)
      thumbnail.bad_mask = sighting.mask_frame;
  }

  const Browsing& browsing_;
  const Report& report_;
  Picks picks_;
  Sightings seen_;
  Sightings drawn_;
  Labelling labelling_;
};

}  // namespace

Gallery make(const Browsing& browsing, const Report& report) { return GalleryMaker(browsing, report).make(); }

}  // namespace dsverify::gallery
