#include "meaning/copies/picture.hpp"

#include <algorithm>
#include <cmath>

#include "core/base/parallel.hpp"
#include "meaning/copies/difference.hpp"
#include "meaning/copies/features.hpp"

namespace dsverify::copies {
namespace {

using enum Likeness;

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

// A close look shows neither the pixels that a resizer skipped nor those that were clipped, so it allows a
// patch more for them.
bool is_clearly_different(const Difference& difference) {
  const Edits& edits = difference.edits;
  return difference.overall > 1 ||
         difference.in_worst_patch > 1 + 1.5F * edits.resizing + 6 * edits.brightening;
}

// At one size, colours that were clipped or made grey may stand out a little. A resize shrinks a changed
// character, which is then known by standing out at all.
bool has_changed_place(const Difference& difference) {
  const Edits& edits = difference.edits;
  if (edits.resizing == 0) return difference.in_worst_patch > 1 || difference.stands_out_by(2, 0.35F);
  return difference.in_worst_patch > (difference.elsewhere ? 1.4F : 0.45F) ||
         difference.stands_out_by(2, 0.07F + 0.15F * edits.aliasing + edits.brightening);
}

// Whether a change that is too small for a close look may lie behind the difference.
bool may_hide_a_change(const Difference& difference) {
  return difference.in_worst_patch > 0.5F || difference.beside_noise > 1 || !difference.elsewhere ||
         difference.stands_out_by(1.6F, 0.04F + difference.edits.brightening / 4);
}

bool is_only_noise(const Difference& difference) {
  return difference.beside_noise <= 1 && !has_changed_place(difference);
}

// What is allowed for the noise of an edit would hide a faint spot, or another slice. Both show from afar.
bool differs_broadly(const Picture& one, const Picture& other, const Aligned& aligned) {
  constexpr size_t kFewestPixels = size_t{128} * 128;
  if (aligned.darker.sides.area() < kFewestPixels) return false;
  const std::optional<Difference> broad = Difference::between(one, other, aligned.reduced_by(3));
  return !broad || broad->beside_noise > 1.5F ||
         broad->in_worst_patch > 1.4F + 6 * broad->edits.brightening || broad->stands_out_by(2, 0.35F);
}

bool is_distinctive(const Picture& picture) {
  const Plane& luma = picture.luma;
  // A mask has hardly any spots, and a tiny handwritten digit up to a dozen.
  if (is_small(picture.size)) return has_spots(luma, 13);
  // A rendering may have no spots.
  return has_spots(luma, 6) || (has_many_shades(luma) && has_edges(luma));
}

// One plain shape can be turned into another by resizing, mirroring or brightening it. So it is the same
// picture only if it was merely saved again.
bool may_be_chance(const Picture& one, const Picture& other, const Difference& difference) {
  if (is_distinctive(one) || is_distinctive(other)) return false;
  const Edits& edits = difference.edits;
  return is_small(one.size) || !has_edges(one.luma) || edits.is_realigned || !edits.keeps_tone ||
         difference.in_worst_patch > 0.6F;
}

// Print that is resized without smoothing loses whole strokes, and only a fine look shows which. Under half
// of its size, even its contrast changes.
bool may_have_lost_strokes(const Picture& one, const Picture& other,
                           const std::optional<Difference>& difference) {
  const auto may_be_print = [](const Picture& picture) {
    return picture.has_bare_ground && !is_small(picture.size) && is_distinctive(picture);
  };
  const auto [smaller, larger] = std::minmax({one.size.area(), other.size.area()});
  const bool may_fit =
      difference ? difference->edits.resizing > 0 && difference->overall < 1.5F : 4 * smaller < larger;
  return may_fit && may_be_print(one) && may_be_print(other);
}

Likeness at_a_close_look(const Picture& one, const Picture& other) {
  const std::optional<Difference> difference = Difference::between(one, other, Aligned::from(one, other));
  if (may_have_lost_strokes(one, other, difference)) return kOpen;
  if (!difference || is_clearly_different(*difference) || may_be_chance(one, other, *difference))
    return kDifferent;
  if (one.is_whole() && other.is_whole()) return is_only_noise(*difference) ? kSame : kDifferent;
  if (one.size == other.size && has_changed_place(*difference)) return kDifferent;
  return (one.has_bare_ground && other.has_bare_ground) || may_hide_a_change(*difference) ? kOpen : kSame;
}

Likeness at_a_fine_look(const Picture& one, const Picture& other) {
  const size_t planes_at_once = one.size == other.size ? 6 : 12;
  const parallel::Reservation reserved(
      parallel::Memory::kPixels,
      planes_at_once * sizeof(float) * std::min(one.luma.values.size(), other.luma.values.size()));
  Aligned aligned = Aligned::from(one, other);
  if (differs_broadly(one, other, aligned)) return kDifferent;
  const std::optional<Difference> difference = Difference::between(one, other, std::move(aligned));
  return difference && is_only_noise(*difference) ? kSame : kDifferent;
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
