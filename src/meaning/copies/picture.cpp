// A mean over the whole picture would miss one changed digit, or a person who has walked on. So every patch
// of 3x3 pixels has to agree. Each cause of honest differences is allowed for only if the two images show
// signs of it: neighbouring slices and frames have one size and one brightness, and are held to the least.
#include "meaning/copies/picture.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>

namespace dsverify::copies {
namespace {

// Smaller images are mostly crops of text, in which a blur or a shift would pass for another letter.
constexpr size_t kShortestEdited = 64;
// In levels of 255. Lighter pixels may have been clipped.
constexpr float kNearlyWhite = 245;
// No copy has so many times the contrast of its original, or so many times less.
constexpr float kMostGain = 1.6F;

// Whether a pixel is lighter than all around it, or with a `sign` of -1 darker.
bool is_spot(const Plane& plane, size_t at, float sign) {
  const size_t width = plane.sides.width;
  const auto stands_out = [&](size_t step) {
    const auto rise = [&](size_t distance) {
      return sign * plane.values[at] -
             std::max(sign * plane.values[at - distance], sign * plane.values[at + distance]);
    };
    return rise(step) > 0 && rise(2 * step) > 1;
  };
  return std::ranges::all_of(std::array{size_t{1}, width - 1, width, width + 1}, stands_out);
}

bool has_spots(const Plane& luma, size_t fewest) {
  const Plane plane = smoothed(luma);
  size_t spots = 0;
  for (size_t y = 2; y + 2 < plane.sides.height && spots < fewest; ++y) {
    for (size_t x = 2; x + 2 < plane.sides.width; ++x) {
      const size_t at = y * plane.sides.width + x;
      spots += is_spot(plane, at, 1) || is_spot(plane, at, -1) ? 1U : 0U;
    }
  }
  return spots >= fewest;
}

// A rendering may have no spots. Unlike a mask it has many shades, and unlike a sky it has edges.
bool has_shades_and_edges(const Plane& luma) {
  constexpr size_t kShadesOfAMask = 12;
  constexpr float kFaintestEdge = 8;
  std::array<size_t, 256> by_level{};
  for (const float level : luma.values) ++by_level.at(static_cast<size_t>(std::lround(level)));
  std::ranges::sort(by_level, std::greater());
  const size_t in_commonest = std::accumulate(by_level.begin(), by_level.begin() + kShadesOfAMask, size_t{0});
  return 3 * in_commonest < 2 * luma.values.size() &&
         std::ranges::max(detail_of<7>(luma).values) > kFaintestEdge;
}

// How far two copies may differ, in levels of 255. The parts add up.
struct Allowance {
  float at(float contrast, float grain) const { return noise + of_contrast * contrast + of_grain * grain; }

  float noise;        // for lossy formats, and for highlights that were clipped
  float of_contrast;  // for another blur, and for colours that were clipped
  float of_grain;     // for a resize that did not smooth, which turns the finest detail into noise
};

struct Allowances {
  Allowance in_a_patch;
  Allowance overall;
};

// The signs of what may have been done to one of two images.
struct Edits {
  float resizing;     // from 0 for one size, to 1 for twice the size or more
  float brightening;  // the share by which one is lighter, up to a fifth
  bool is_realigned;  // it is mirrored or resized, so JPEG's blocks lie elsewhere
  bool is_lossy;
  bool has_palette;       // its few colours leave bands, which do not average out
  float share_of_pixels;  // how many are compared, for each of the smaller image's
};

Edits edits_between(const Picture& one, const Picture& other, Sides compared, float brightening,
                    bool is_mirrored) {
  const Sides smaller{std::min(one.size.width, other.size.width),
                      std::min(one.size.height, other.size.height)};
  const auto ratio = [](size_t a, size_t b) { return static_cast<float>(a) / static_cast<float>(b); };
  const float shrinking = std::max(ratio(std::max(one.size.width, other.size.width), smaller.width),
                                   ratio(std::max(one.size.height, other.size.height), smaller.height));
  const bool is_large_enough = std::min(smaller.width, smaller.height) >= kShortestEdited;
  return {.resizing = is_large_enough ? std::min(std::log2(shrinking), 1.0F) : 0,
          .brightening = is_large_enough ? std::min(brightening, 0.2F) : 0,
          .is_realigned = is_mirrored || one.size != other.size,
          .is_lossy = one.traits.lossy || other.traits.lossy,
          .has_palette = one.traits.palette || other.traits.palette,
          .share_of_pixels = ratio(compared.area(), smaller.area())};
}

// The numbers in these two were fitted to the photographs and the look-alikes of the benchmark `copies`.
Allowances for_close_looks(const Edits& edits) {
  // Noise averages out where each compared pixel is made of several.
  const float noise = (2 + 5 * std::sqrt(edits.share_of_pixels)) * (edits.is_lossy ? 1 : 0.3F) +
                      (edits.has_palette ? 6.0F : 0);
  return {
      .in_a_patch = {noise + 40 * edits.brightening, 0.22F + 4 * edits.brightening, 1.5F * edits.resizing},
      .overall = {0.18F * noise, 0.1F + 0.7F * edits.brightening, 0.5F * edits.resizing}};
}

Allowances for_glances(const Edits& edits) {
  const float noise = (0.6F + 2 * std::sqrt(edits.share_of_pixels)) * (edits.is_lossy ? 1 : 0.5F) +
                      2 * edits.resizing + 15 * edits.brightening;
  const float of_contrast =
      (edits.is_realigned ? 0.22F : 0.02F) + 0.25F * edits.resizing + 2 * edits.brightening;
  return {.in_a_patch = {noise, of_contrast, 0}, .overall = {0.35F * noise, of_contrast / 4, 0}};
}

using Standard = Allowances (*)(const Edits& edits);

// The line that takes the levels of one picture to those of a lighter one.
struct Tone {
  static Tone between(const Plane& darker, const Plane& lighter) {
    std::array<double, 2> sums{};
    std::array<double, 2> squares{};
    double count = 1e-9;
    for (size_t at = 0; at < darker.values.size(); at += 3) {
      if (lighter.values[at] > kNearlyWhite) continue;
      const std::array<double, 2> levels = {darker.values[at], lighter.values[at]};
      for (size_t i = 0; i < 2; ++i) {
        sums[i] += levels[i];
        squares[i] += levels[i] * levels[i];
      }
      ++count;
    }
    const auto variance = [&](size_t i) { return 1 + (squares[i] - sums[i] * sums[i] / count) / count; };
    const double gain = std::sqrt(variance(1) / variance(0));
    return {static_cast<float>(gain), static_cast<float>((sums[1] - gain * sums[0]) / count),
            static_cast<float>(std::max((sums[1] - sums[0]) / (sums[0] + 8 * count), 0.0))};
  }

  float gain;
  float offset;
  float brightening;  // as a share of the darker
};

constexpr auto kSquaredDifference = [](float a, float b) { return (a - b) * (a - b); };

// The pictures have one size, and face the same way.
bool match(const Picture& one, const Picture& other, const Plane& darker, const Plane& lighter,
           bool is_mirrored, Standard standard) {
  Plane original = smoothed(darker);
  const Plane copy = smoothed(lighter);
  const Plane grain = local_mean<5>(combined(combined(original, darker, kSquaredDifference),
                                             combined(copy, lighter, kSquaredDifference), std::ranges::max));
  const Tone tone = Tone::between(original, copy);
  if (tone.gain > kMostGain || tone.gain < 1 / kMostGain) return false;
  for (float& level : original.values) level = std::min(tone.gain * level + tone.offset, 255.0F);

  const Plane detail = detail_of<7>(original);
  const Plane copied_detail = detail_of<7>(copy);
  // These two are squares, as is the grain.
  const Plane error = local_mean<3>(combined(detail, copied_detail, kSquaredDifference));
  const Plane contrast =
      local_mean<7>(combined(detail, copied_detail, [](float a, float b) { return (a * a + b * b) / 2; }));
  const Allowances allowed = standard(edits_between(one, other, darker.sides, tone.brightening, is_mirrored));
  const auto is_within = [](const Allowance& allowance, float its_error, float its_contrast,
                            float its_grain) {
    return its_error <= allowance.noise * allowance.noise ||
           std::sqrt(its_error) <= allowance.at(std::sqrt(its_contrast), std::sqrt(its_grain));
  };
  for (size_t at = 0; at < error.values.size(); ++at) {
    if (!is_within(allowed.in_a_patch, error.values[at], contrast.values[at], grain.values[at])) return false;
  }
  return is_within(allowed.overall, mean_of(error), mean_of(contrast), mean_of(grain));
}

bool match_either_way(const Picture& one, const Picture& other, Standard standard) {
  const Sides common{std::min(one.luma.sides.width, other.luma.sides.width),
                     std::min(one.luma.sides.height, other.luma.sides.height)};
  Plane darker = one.luma.resized(common);
  Plane lighter = other.luma.resized(common);
  if (mean_of(darker) > mean_of(lighter)) std::swap(darker, lighter);
  const Plane flipped = mirrored(lighter);
  const auto distance_to = [&](const Plane& plane) {
    return mean_of(combined(darker, plane, kSquaredDifference));
  };
  const bool is_mirrored = distance_to(flipped) < distance_to(lighter);
  return match(one, other, darker, is_mirrored ? flipped : lighter, is_mirrored, standard);
}

Picture upright(const Picture& picture) {
  const Sides size =
      picture.traits.swaps_sides() ? Sides{picture.size.height, picture.size.width} : picture.size;
  return {picture.luma.upright(picture.traits),
          size,
          {.palette = picture.traits.palette, .lossy = picture.traits.lossy}};
}

bool match_any_way_up(const Picture& one, const Picture& other) {
  return match_either_way(one, other, for_close_looks) ||
         (one.traits.orientation != 1 && match_any_way_up(upright(one), other)) ||
         (other.traits.orientation != 1 && match_either_way(one, upright(other), for_close_looks));
}

}  // namespace

decode::LumaPlan Picture::plan_glance(const Shape& /*image*/) { return {kGlance, {20, 20}}; }

decode::LumaPlan Picture::plan_close_look(const Shape& image) {
  const auto pixels = static_cast<double>(image.width * image.height);
  const double scale = std::min(std::sqrt(std::clamp(pixels / 12, 128.0 * 128, 320.0 * 320) / pixels), 1.0);
  const auto scaled = [&](uint64_t side) {
    return static_cast<size_t>(std::ceil(static_cast<double>(side) * scale));
  };
  const Sides sides{scaled(image.width), scaled(image.height)};
  // With half as many pixels again to start from, the grid of the squares hardly shows.
  return {sides, {sides.width * 3 / 2, sides.height * 3 / 2}};
}

bool shows_enough_at_a_glance(const Plane& glance, const Shape& image) {
  constexpr size_t kLevelsInBand = 4;
  std::array<size_t, 256 / kLevelsInBand> by_band{};
  for (const float level : glance.values) ++by_band.at(static_cast<size_t>(level) / kLevelsInBand);
  const bool has_bare_ground = 3 * std::ranges::max(by_band) > glance.values.size();
  return std::min(image.width, image.height) >= kShortestEdited && !has_bare_ground;
}

bool are_same_picture(const Picture& one, const Picture& other) {
  const auto is_distinctive = [](const Picture& picture) {
    // A mask has hardly any spots, and a tiny handwritten digit up to a dozen.
    if (std::min(picture.size.width, picture.size.height) < kShortestEdited)
      return has_spots(picture.luma, 13);
    return has_spots(picture.luma, 6) || has_shades_and_edges(picture.luma);
  };
  return (is_distinctive(one) || is_distinctive(other)) && match_any_way_up(one, other);
}

bool are_clearly_same_picture(const Picture& one, const Picture& other) {
  constexpr size_t kFewestSpots = 4;
  // Two larger images could differ in much more than a glance shows.
  constexpr size_t kMostPixels = size_t{1024} * 768;
  return std::min(one.size.area(), other.size.area()) <= kMostPixels && has_spots(one.luma, kFewestSpots) &&
         match_either_way(one, other, for_glances);
}

}  // namespace dsverify::copies
