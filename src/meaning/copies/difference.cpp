// A mean over the whole picture would miss one changed digit, or a person who has walked on. So every patch
// of 3x3 pixels is measured. Each cause of honest differences is allowed for only if the two images show
// signs of it: neighbouring slices and frames have one size and one brightness, and are held to the least.
#include "meaning/copies/difference.hpp"

#include <algorithm>
#include <cmath>
#include <functional>

namespace dsverify::copies {
namespace {

// In levels of 255. Lighter pixels may have been clipped.
constexpr float kNearlyWhite = 245;
// No copy has so many times the contrast of its original, or so many times less.
constexpr float kMostGain = 1.6F;

float root_of_mean(const Plane& squares) { return std::sqrt(mean_of(squares)); }

// How far two copies may differ, in levels of 255. The parts add up.
struct Allowance {
  float at(float contrast, float grain) const { return noise + of_contrast * contrast + of_grain * grain; }

  float noise;        // for lossy formats, and for highlights that were clipped
  float of_contrast;  // for another blur, and for colours that were clipped
  float of_grain;     // for noise in the finest detail
};

struct Allowances {
  Allowance in_a_patch;
  Allowance overall;
  Allowance as_noise;  // it takes the grain of the difference, and not that of the pictures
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

// The finest detail of two pictures, which smoothing takes away. The numbers are in levels of 255.
struct Grain {
  static Grain of(Plane in_darker, const Plane& in_lighter, const Tone& tone, bool is_lossy) {
    // Pictures whose grain differs by more have little in common but their layout.
    constexpr float kMostAliasing = 0.55F;
    const float of_saving = is_lossy ? 1.4F : 0.3F;
    for (float& level : in_darker.values) level *= tone.gain;
    const float difference = distance_between(in_darker, in_lighter);
    Plane squares = local_mean<5>(
        combined(std::move(in_darker), in_lighter, [](float a, float b) { return std::max(a * a, b * b); }));
    const float level = root_of_mean(squares) + 0.01F;
    const float unexplained = std::sqrt(std::max(difference * difference - of_saving * of_saving, 0.0F));
    return {.squares = std::move(squares),
            .level = level,
            .noise = std::min(difference, of_saving + kMostAliasing * level),
            .aliasing = std::min(unexplained / level, kMostAliasing)};
  }

  Plane squares;  // around each pixel
  float level;
  float noise;     // by which it differs between them
  float aliasing;  // the share of it that differs by more than saving explains
};

// The numbers here were fitted to the photographs and the look-alikes of the benchmark `copies`.
Allowances allowances_for(const Edits& edits) {
  // Noise averages out where each compared pixel is made of several.
  const float noise = (2 + 5 * std::sqrt(edits.share_of_pixels)) * (edits.is_lossy ? 1 : 0.3F) +
                      (edits.has_palette ? 6 + 8 * edits.share_of_pixels : 0);
  return {
      .in_a_patch = {noise + 20 * edits.brightening, 0.22F + 2 * edits.brightening, 2.2F * edits.aliasing},
      .overall = {0.18F * noise, 0.1F + 0.7F * edits.brightening, 0.5F * edits.resizing},
      .as_noise = {(edits.is_lossy ? 0.6F : 0.3F) + (edits.has_palette ? 0.5F : 0),
                   0.025F + 0.2F * edits.brightening, 0.47F}};
}

// For the patch around each pixel. The planes hold squares.
struct Patches {
  Plane error;
  Plane contrast;
  Grain grain;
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
        const float allowed = allowance.at(contrast, std::sqrt(patches.grain.squares.values[at]));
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

Difference difference_in(const Patches& patches, const Edits& edits) {
  const Allowances allowed = allowances_for(edits);
  const std::vector<Tile> tiles = tiles_of(patches, allowed.in_a_patch);
  const Tile worst = std::ranges::max(tiles, {}, &Tile::excess);
  const float error = root_of_mean(patches.error);
  const float contrast = root_of_mean(patches.contrast);
  return {.edits = edits,
          .overall = error / allowed.overall.at(contrast, patches.grain.level),
          .beside_noise = error / allowed.as_noise.at(contrast, patches.grain.noise),
          .in_worst_patch = worst.excess,
          .elsewhere = excess_away_from(worst, tiles)};
}

// The planes are megabytes large, so each is given up as soon as it can be.
Patches patches_of(Plane original, Plane copy, Grain grain, const Tone& tone) {
  for (float& level : original.values) level = std::min(tone.gain * level + tone.offset, 255.0F);
  original = detail_of<7>(original);
  copy = detail_of<7>(copy);
  Plane contrast =
      local_mean<7>(combined(original, copy, [](float a, float b) { return (a * a + b * b) / 2; }));
  Plane difference = combined(std::move(copy), original, std::minus());
  for (float& value : difference.values) value *= value;
  return {local_mean<3>(difference), std::move(contrast), std::move(grain)};
}

}  // namespace

std::optional<Difference> Difference::between(const Picture& one, const Picture& other, Aligned aligned) {
  Plane original = smoothed(aligned.darker);
  Plane copy = smoothed(aligned.lighter);
  const Tone tone = Tone::between(original, copy);
  if (tone.gain > kMostGain || tone.gain < 1 / kMostGain) return std::nullopt;
  const bool is_lossy = one.traits.lossy || other.traits.lossy;
  Grain grain = Grain::of(combined(std::move(aligned.darker), original, std::minus()),
                          combined(std::move(aligned.lighter), copy, std::minus()), tone, is_lossy);
  const Edits edits{
      .resizing = aligned.resizing,
      .aliasing = aligned.resizing > 0 ? grain.aliasing : 0,
      .brightening = is_small(one.size) || is_small(other.size) ? 0 : std::min(tone.brightening, 0.2F),
      .keeps_tone = std::abs(tone.gain - 1) < 0.02F && std::abs(tone.offset) < 4,
      .is_realigned = aligned.is_mirrored || one.size != other.size,
      .is_lossy = is_lossy,
      .has_palette = one.traits.palette || other.traits.palette,
      .share_of_pixels = aligned.share_of_pixels};
  return difference_in(patches_of(std::move(original), std::move(copy), std::move(grain), tone), edits);
}

}  // namespace dsverify::copies
