// A mean over the whole picture would miss one changed digit, or a person who has walked on. So every patch
// of 3x3 pixels is measured. Each cause of honest differences is allowed for only if the two images show
// signs of it: neighbouring slices and frames have one size and one brightness, and are held to the least.
#include "meaning/copies/difference.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>

#include "core/base/parallel.hpp"

namespace dsverify::copies {
namespace {

// In levels of 255. Lighter pixels may have been clipped.
constexpr float kNearlyWhite = 245;
// No copy has so many times the contrast of its original, or so many times less.
constexpr float kMostGain = 1.6F;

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

Edits edits_between(const Picture& one, const Picture& other, Sides compared, const Tone& tone,
                    bool is_mirrored) {
  const Sides smaller{std::min(one.size.width, other.size.width),
                      std::min(one.size.height, other.size.height)};
  const auto ratio = [](size_t a, size_t b) { return static_cast<float>(a) / static_cast<float>(b); };
  const float shrinking = std::max(ratio(std::max(one.size.width, other.size.width), smaller.width),
                                   ratio(std::max(one.size.height, other.size.height), smaller.height));
  const bool is_large_enough = std::min(smaller.width, smaller.height) >= kShortestEdited;
  return {.resizing = is_large_enough ? std::min(std::log2(shrinking), 1.0F) : 0,
          .brightening = is_large_enough ? std::min(tone.brightening, 0.2F) : 0,
          .keeps_tone = std::abs(tone.gain - 1) < 0.02F && std::abs(tone.offset) < 4,
          .is_mirrored = is_mirrored,
          .is_realigned = is_mirrored || one.size != other.size,
          .is_lossy = one.traits.lossy || other.traits.lossy,
          .has_palette = one.traits.palette || other.traits.palette,
          .share_of_pixels = ratio(compared.area(), smaller.area())};
}

// The numbers here were fitted to the photographs and the look-alikes of the benchmark `copies`.
Allowances allowances_for(const Edits& edits) {
  // Noise averages out where each compared pixel is made of several.
  const float noise = (2 + 5 * std::sqrt(edits.share_of_pixels)) * (edits.is_lossy ? 1 : 0.3F) +
                      (edits.has_palette ? 6 + 8 * edits.share_of_pixels : 0);
  return {
      .in_a_patch = {noise + 40 * edits.brightening, 0.22F + 4 * edits.brightening, 1.5F * edits.resizing},
      .overall = {0.18F * noise, 0.1F + 0.7F * edits.brightening, 0.5F * edits.resizing}};
}

constexpr auto kSquaredDifference = [](float a, float b) { return (a - b) * (a - b); };

float product_of(const Plane& one, const Plane& other) {
  return std::transform_reduce(one.values.begin(), one.values.end(), other.values.begin(), 0.0F);
}

// Some resizers, such as OpenCV's nearest neighbour, move a picture by up to half a pixel. Such a move along
// one side leaves a difference in proportion to the slope.
Plane without_shift(Plane difference, const Plane& slope, const Edits& edits) {
  const float longest = 0.5F * std::sqrt(edits.share_of_pixels);
  const float shift =
      std::clamp(product_of(slope, difference) / (product_of(slope, slope) + 1), -longest, longest);
  return combined(std::move(difference), slope,
                  [=](float value, float rise) { return value - shift * rise; });
}

// For the patch around each pixel. All three are squares.
struct Patches {
  Plane error;
  Plane contrast;
  Plane grain;
};

// One part of a grid over the pictures.
struct Tile {
  float excess = 0;    // of its worst patch
  float contrast = 0;  // the most that it has
};

std::vector<Tile> tiles_of(const Patches& patches, const Allowance& allowance) {
  constexpr size_t kTilesAcross = 24;
  constexpr size_t kShortestSide = 8;
  const Sides sides = patches.error.sides;
  const size_t side = std::max(static_cast<size_t>(std::sqrt(sides.area())) / kTilesAcross, kShortestSide);
  const size_t across = divide_up(sides.width, side);
  std::vector<Tile> tiles(across * divide_up(sides.height, side));
  for (size_t y = 0; y < sides.height; ++y) {
    for (size_t column = 0; column < across; ++column) {
      Tile& tile = tiles[y / side * across + column];
      const size_t row = y * sides.width;
      for (size_t at = row + column * side; at < row + std::min((column + 1) * side, sides.width); ++at) {
        const float contrast = std::sqrt(patches.contrast.values[at]);
        const float allowed = allowance.at(contrast, std::sqrt(patches.grain.values[at]));
        tile = {std::max(tile.excess, std::sqrt(patches.error.values[at]) / allowed),
                std::max(tile.contrast, contrast)};
      }
    }
  }
  return tiles;
}

std::optional<float> excess_away_from(const Tile& worst, std::vector<Tile> tiles) {
  // One small change can reach into so many.
  constexpr size_t kTilesOfOnePlace = 4;
  std::erase_if(tiles, [&](const Tile& tile) { return tile.contrast < worst.contrast / 2; });
  if (tiles.size() < 3 * kTilesOfOnePlace) return std::nullopt;
  std::ranges::nth_element(tiles, tiles.begin() + kTilesOfOnePlace, std::greater(), &Tile::excess);
  return tiles[kTilesOfOnePlace].excess;
}

Difference difference_in(const Patches& patches, const Edits& edits, const Allowances& allowed) {
  const auto root_of_mean = [](const Plane& squares) { return std::sqrt(mean_of(squares)); };
  const std::vector<Tile> tiles = tiles_of(patches, allowed.in_a_patch);
  const Tile worst = std::ranges::max(tiles, {}, &Tile::excess);
  return {.edits = edits,
          .overall = root_of_mean(patches.error) /
                     allowed.overall.at(root_of_mean(patches.contrast), root_of_mean(patches.grain)),
          .in_worst_patch = worst.excess,
          .elsewhere = excess_away_from(worst, tiles)};
}

float distance_between(const Plane& one, const Plane& other) {
  return std::transform_reduce(one.values.begin(), one.values.end(), other.values.begin(), 0.0F, std::plus(),
                               kSquaredDifference);
}

// Two pictures at one size, which face the same way.
struct Aligned {
  static Aligned from(const Plane& one, const Plane& other) {
    const Sides common{std::min(one.sides.width, other.sides.width),
                       std::min(one.sides.height, other.sides.height)};
    Plane darker = one.resized(common);
    Plane lighter = other.resized(common);
    if (mean_of(darker) > mean_of(lighter)) std::swap(darker, lighter);
    const float unmirrored = distance_between(darker, lighter);
    lighter = mirrored(std::move(lighter));
    // A symmetrical picture fits about as well either way.
    const bool is_mirrored = 1.1F * distance_between(darker, lighter) < unmirrored;
    return {std::move(darker), is_mirrored ? std::move(lighter) : mirrored(std::move(lighter)), is_mirrored};
  }

  Plane darker;
  Plane lighter;
  bool is_mirrored;
};

// The planes are megabytes large, so each is given up as soon as it can be.
Patches patches_of(Plane original, Plane copy, Plane grain, const Tone& tone, const Edits& edits) {
  for (float& level : original.values) level = std::min(tone.gain * level + tone.offset, 255.0F);
  original = detail_of<7>(original);
  copy = detail_of<7>(copy);
  Plane contrast =
      local_mean<7>(combined(original, copy, [](float a, float b) { return (a * a + b * b) / 2; }));
  Plane difference = combined(std::move(copy), original, std::minus());
  if (edits.resizing > 0) {
    const Plane between =
        combined(std::move(original), difference, [](float a, float b) { return a + b / 2; });
    for (const bool to_the_right : {true, false})
      difference = without_shift(std::move(difference), slope_of(between, to_the_right), edits);
  }
  for (float& value : difference.values) value *= value;
  return {local_mean<3>(difference), std::move(contrast), std::move(grain)};
}

}  // namespace

std::optional<Difference> Difference::between(const Picture& one, const Picture& other, Look look) {
  constexpr size_t kPlanesAtOnce = 6;
  std::optional<parallel::Reservation> reserved;
  if (look == Look::kFine)
    reserved.emplace(parallel::Memory::kPixels, kPlanesAtOnce * sizeof(float) * one.luma.values.size());
  auto [darker, lighter, is_mirrored] = Aligned::from(one.luma, other.luma);
  Plane original = smoothed(darker);
  Plane copy = smoothed(lighter);
  const Tone tone = Tone::between(original, copy);
  if (tone.gain > kMostGain || tone.gain < 1 / kMostGain) return std::nullopt;
  const Edits edits = edits_between(one, other, darker.sides, tone, is_mirrored);
  Plane grain =
      local_mean<5>(combined(combined(std::move(darker), original, kSquaredDifference),
                             combined(std::move(lighter), copy, kSquaredDifference), std::ranges::max));
  return difference_in(patches_of(std::move(original), std::move(copy), std::move(grain), tone, edits), edits,
                       allowances_for(edits));
}

}  // namespace dsverify::copies
