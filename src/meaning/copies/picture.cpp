#include "meaning/copies/picture.hpp"

#include <algorithm>
#include <cmath>

#include "meaning/copies/difference.hpp"
#include "meaning/copies/features.hpp"

namespace dsverify::copies {
namespace {

using enum Likeness;

// Even in an exact copy, rounding lets one place stand out by so much.
constexpr float kRounding = 0.04F;

decode::LumaPlan plan_for(const Shape& image, double most_pixels) {
  const double scale =
      std::min(std::sqrt(most_pixels / static_cast<double>(image.width * image.height)), 1.0);
  const auto scaled = [&](uint64_t side) {
    return static_cast<size_t>(std::ceil(static_cast<double>(side) * scale));
  };
  const Sides sides{scaled(image.width), scaled(image.height)};
  // With half as many pixels again to start from, the grid of the squares hardly shows.
  return {sides, {sides.width * 3 / 2, sides.height * 3 / 2}};
}

bool is_explained(const Difference& difference) {
  return difference.overall <= 1 && difference.in_worst_patch <= 1;
}

// It is worth another look. Brightening clips highlights, which stand out too.
bool has_odd_place(const Difference& difference) {
  return difference.stands_out_by(kRounding + difference.edits.brightening);
}

// For the last look. A resize leaves so much noise that a changed character can only be known by standing out
// from it. At one size, colours that were clipped or made grey may stand out a little too.
bool is_changed(const Difference& difference) {
  const float resizing = difference.edits.resizing;
  return difference.in_worst_patch > 1 + resizing / 2 ||
         difference.stands_out_by(resizing > 0 ? kRounding : 0.35F);
}

// Whether a change that is too small for a close look may lie behind the difference.
bool may_hide_a_change(const Difference& difference) {
  const bool is_barely_explained = difference.edits.resizing == 0 && difference.in_worst_patch > 0.5F;
  return is_barely_explained || !difference.elsewhere || has_odd_place(difference);
}

bool is_small(const Picture& picture) {
  return std::min(picture.size.width, picture.size.height) < kShortestEdited;
}

bool is_distinctive(const Picture& picture) {
  const Plane& luma = picture.luma;
  // A mask has hardly any spots, and a tiny handwritten digit up to a dozen.
  if (is_small(picture)) return has_spots(luma, 13);
  // A rendering may have no spots.
  return has_spots(luma, 6) || (has_many_shades(luma) && has_edges(luma));
}

// One plain shape can be turned into another by resizing, mirroring or brightening it. So it is the same
// picture only if it was merely saved again.
bool may_be_chance(const Picture& one, const Picture& other, const Difference& difference) {
  if (is_distinctive(one) || is_distinctive(other)) return false;
  const Edits& edits = difference.edits;
  return is_small(one) || !has_edges(one.luma) || edits.is_realigned || !edits.keeps_tone ||
         difference.in_worst_patch > 0.6F;
}

Likeness at_a_close_look(const Picture& one, const Picture& other) {
  const std::optional<Difference> difference = Difference::between(one, other, Look::kClose);
  if (!difference || !is_explained(*difference) || may_be_chance(one, other, *difference)) return kDifferent;
  const bool is_last_look = one.luma.sides == one.size || other.luma.sides == other.size;
  if ((is_last_look || one.size == other.size) && is_changed(*difference)) return kDifferent;
  if (is_last_look) return kSame;
  return (one.has_bare_ground && other.has_bare_ground) || may_hide_a_change(*difference) ? kOpen : kSame;
}

Likeness at_a_fine_look(const Picture& one, const Picture& other) {
  const std::optional<Difference> difference = Difference::between(one, other, Look::kFine);
  return !difference || is_changed(*difference) ? kDifferent : kSame;
}

Picture upright(const Picture& picture) {
  const Sides size =
      picture.traits.swaps_sides() ? Sides{picture.size.height, picture.size.width} : picture.size;
  return {picture.luma.upright(picture.traits),
          size,
          {.palette = picture.traits.palette, .lossy = picture.traits.lossy},
          picture.has_bare_ground};
}

Likeness any_way_up(const Picture& one, const Picture& other,
                    Likeness (*compare)(const Picture&, const Picture&)) {
  Likeness best = compare(one, other);
  if (best == kDifferent && one.traits.orientation != 1) best = any_way_up(upright(one), other, compare);
  if (best == kDifferent && other.traits.orientation != 1) best = compare(one, upright(other));
  return best;
}

}  // namespace

decode::LumaPlan Picture::plan_glance(const Shape& /*image*/) { return {{32, 32}, {20, 20}}; }

decode::LumaPlan Picture::plan_close_look(const Shape& image) {
  const auto pixels = static_cast<double>(image.width * image.height);
  return plan_for(image, std::clamp(pixels / 12, 128.0 * 128, 320.0 * 320));
}

decode::LumaPlan Picture::plan_fine_look(const Shape& image) { return plan_for(image, 1024.0 * 1024); }

Likeness likeness_of(const Picture& one, const Picture& other, Look look) {
  return any_way_up(one, other, look == Look::kClose ? at_a_close_look : at_a_fine_look);
}

}  // namespace dsverify::copies
