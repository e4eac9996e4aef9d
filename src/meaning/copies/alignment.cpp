// Resizers differ in how much they blur, in whether they move the picture by part of a pixel, and in which
// pixels they skip. Each of those has a known effect on the whole picture, so a few numbers describe a
// resizer. They are far too few to explain a changed digit or another slice.
#include "meaning/copies/alignment.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>

#include "meaning/copies/resizers.hpp"

namespace dsverify::copies {
namespace {

// What one trait of a resizer adds to a picture, and the bounds of how many times it is added.
struct Effect {
  Plane change;
  float least;
  float most;
};

float ratio_of(size_t one, size_t other) { return static_cast<float>(one) / static_cast<float>(other); }

Sides within_both(Sides one, Sides other) {
  return {std::min(one.width, other.width), std::min(one.height, other.height)};
}

float resizing_between(Sides one, Sides other) {
  const Sides smaller = within_both(one, other);
  const float shrinking = std::max(ratio_of(std::max(one.width, other.width), smaller.width),
                                   ratio_of(std::max(one.height, other.height), smaller.height));
  return is_small(smaller) ? 0 : std::min(std::log2(shrinking), 1.0F);
}

// A sharp resizer overshoots at an edge. On a white ground that is clipped, so lines get bolder.
Plane clipped_overshoot(const Plane& plain) {
  return combined(smoothed(plain), plain,
                  [](float smooth, float level) { return std::min(255 - (2 * level - smooth), 0.0F); });
}

// `plain` is the source after a resizer that has none of them.
std::vector<Effect> effects_on(const Picture& source, const Plane& plain, const Plane& copy, Sides new_size) {
  const float half_a_pixel = std::sqrt(ratio_of(plain.sides.area(), new_size.area())) / 2;
  std::vector<Effect> effects;
  for (const bool to_the_right : {true, false}) {
    effects.push_back({curvature_of(plain, to_the_right), -1, 1});
    effects.push_back({slope_of(plain, to_the_right), -half_a_pixel, half_a_pixel});
  }
  effects.push_back({clipped_overshoot(plain), 0, 2});
  if (source.is_whole())
    effects.push_back(
        {combined(nearest_quick_resize(source.luma, new_size, copy), plain, std::minus()), 0, 1.5F});
  return effects;
}

// The amounts of the effects whose sum is nearest to the goal, by least squares. Each is improved in turn.
std::vector<double> amounts_of(const std::vector<Effect>& effects, const Plane& goal) {
  constexpr int kRounds = 200;
  const size_t count = effects.size();
  std::vector<double> with_goal(count);
  std::vector with_others(count, std::vector<double>(count));
  for (size_t i = 0; i < count; ++i) {
    with_goal[i] = product_of(effects[i].change, goal);
    for (size_t k = 0; k <= i; ++k)
      with_others[i][k] = with_others[k][i] = product_of(effects[i].change, effects[k].change);
  }
  std::vector<double> amounts(count);
  for (int round = 0; round < kRounds; ++round) {
    for (size_t i = 0; i < count; ++i) {
      const double reached = std::inner_product(amounts.begin(), amounts.end(), with_others[i].begin(), 0.0);
      const double better = amounts[i] + (with_goal[i] - reached) / (with_others[i][i] + 1);
      amounts[i] = std::clamp<double>(better, effects[i].least, effects[i].most);
    }
  }
  return amounts;
}

// Adds as much of each effect as brings it nearest to the copy. It keeps its own brightness.
Plane made_like(const Plane& copy, Plane plain, std::vector<Effect> effects) {
  // A change of contrast is fitted too, or it would pass for a blur.
  effects.push_back({centred(plain), -0.5F, 0.5F});
  const std::vector<double> amounts = amounts_of(effects, centred(combined(copy, plain, std::minus())));
  const double gain = 1 + amounts.back();
  for (size_t i = 0; i + 1 < effects.size(); ++i) {
    const auto amount = static_cast<float>(amounts[i] / gain);
    plain = combined(std::move(plain), effects[i].change,
                     [=](float level, float change) { return level + amount * change; });
  }
  for (float& level : plain.values) level = std::clamp(level, 0.0F, 255.0F);
  return plain;
}

// A symmetrical picture fits about as well either way.
bool fits_better_mirrored(const Plane& one, const Plane& other) {
  return 1.05F * distance_between(one, mirrored(other)) < distance_between(one, other);
}

}  // namespace

bool is_small(Sides size) {
  constexpr size_t kShortestEdited = 64;
  return std::min(size.width, size.height) < kShortestEdited;
}

Aligned Aligned::from(const Picture& one, const Picture& other) {
  if (one.size.area() < other.size.area()) return from(other, one);
  const Sides common = within_both(one.luma.sides, other.luma.sides);
  Plane source = one.luma.resized(common);
  Plane copy = other.luma.resized(common);
  const bool is_mirrored = fits_better_mirrored(source, copy);
  if (is_mirrored) copy = mirrored(std::move(copy));
  const float resizing = resizing_between(one.size, other.size);
  if (resizing > 0) source = made_like(copy, source, effects_on(one, source, copy, other.size));
  if (mean_of(source) > mean_of(copy)) std::swap(source, copy);
  return {std::move(source), std::move(copy), is_mirrored, resizing,
          ratio_of(common.area(), within_both(one.size, other.size).area())};
}

Aligned Aligned::reduced_by(size_t factor) const {
  const Sides sides{divide_up(darker.sides.width, factor), divide_up(darker.sides.height, factor)};
  return {darker.resized(sides), lighter.resized(sides), is_mirrored, resizing,
          share_of_pixels * ratio_of(sides.area(), darker.sides.area())};
}

}  // namespace dsverify::copies
