#include "meaning/copies/picture_store.hpp"

#include <algorithm>

namespace dsverify::copies {
namespace {

// A byte for each pixel follows it.
struct Head {
  std::array<uint32_t, 2> sides;
  std::array<uint32_t, 2> size;
  uint8_t orientation;
  bool has_palette;
  bool is_lossy;
  bool has_bare_ground;
};

std::array<uint32_t, 2> narrowed(uint64_t width, uint64_t height) {
  return {static_cast<uint32_t>(width), static_cast<uint32_t>(height)};
}

}  // namespace

PictureStore::Place PictureStore::add(const sample::Tensor& image) {
  const Plane& luma = image.luma.plane;
  std::string bytes(raw_bytes(Head{.sides = narrowed(luma.sides.width, luma.sides.height),
                                   .size = narrowed(image.shape.width, image.shape.height),
                                   .orientation = image.traits.orientation,
                                   .has_palette = image.traits.palette,
                                   .is_lossy = image.traits.lossy,
                                   .has_bare_ground = image.luma.has_bare_ground}));
  bytes.resize(sizeof(Head) + luma.values.size());
  std::ranges::transform(luma.values, &bytes[sizeof(Head)], [](float level) {
    return static_cast<char>((static_cast<int>(2 * level) + 1) / 2);
  });
  const std::lock_guard lock(mutex_);
  held_.append(bytes);
  return held_.size() - bytes.size();
}

Picture PictureStore::at(Place place) const {
  const auto head = from_raw_bytes<Head>(held_.read(place, sizeof(Head)));
  const Sides sides{head.sides[0], head.sides[1]};
  const std::string bytes = held_.read(place + sizeof(Head), sides.area());
  const auto* levels = reinterpret_cast<const uint8_t*>(bytes.data());
  return {.luma = {sides, {levels, levels + bytes.size()}},
          .size = {head.size[0], head.size[1]},
          .traits = {.orientation = head.orientation, .palette = head.has_palette, .lossy = head.is_lossy},
          .has_bare_ground = head.has_bare_ground};
}

}  // namespace dsverify::copies
