#include "meaning/gallery/thumbnail.hpp"

#include <algorithm>
#include <cmath>

#include "formats/gpu/arithmetic.hpp"
#include "formats/media/decode/jpeg_encoding.hpp"
#include "meaning/model/areas.hpp"

namespace dsverify::gallery {
namespace {

constexpr uint64_t kLongestSide = 400;

// Reads a tensor of any form.
class Elements {
 public:
  explicit Elements(const sample::Tensor& tensor)
      : tensor_(tensor),
        storage_{tensor.shape.channels, tensor.shape.height * tensor.shape.width,
                 tensor.form == sample::Tensor::Form::kInterleavedBytes,
                 tensor.form == sample::Tensor::Form::kPlanarFloats} {}

  bool are_there() const {
    return tensor_.shape.elements() != 0 && tensor_.data.size() >= tensor_.shape.elements();
  }
  bool are_floats() const { return storage_.floats; }
  // A byte is given as a fraction of 255. With under three channels, each colour is the first.
  float at(uint64_t x, uint64_t y, uint64_t colour) const {
    const float value = gpu::element(storage_, reinterpret_cast<const unsigned char*>(tensor_.data.data()),
                                     tensor_.shape.channels < 3 ? 0 : colour, y * tensor_.shape.width + x);
    return std::isfinite(value) ? value : 0;
  }

 private:
  const sample::Tensor& tensor_;
  gpu::Storage storage_;
};

// Each pixel is the mean of those that it covers, in red, green and blue.
std::vector<float> resampled(const Elements& elements, const Shape& shape, uint64_t width, uint64_t height) {
  std::vector<float> means(3 * height * width);
  for (size_t i = 0; i < means.size(); ++i) {
    const auto [x, y] = std::pair(i / 3 % width, i / 3 / width);
    const auto [left, top] = std::pair(x * shape.width / width, y * shape.height / height);
    const uint64_t right = std::max((x + 1) * shape.width / width, left + 1);
    const uint64_t bottom = std::max((y + 1) * shape.height / height, top + 1);
    for (uint64_t row = top; row < bottom; ++row) {
      for (uint64_t column = left; column < right; ++column) means[i] += elements.at(column, row, i % 3);
    }
    means[i] /= static_cast<float>((right - left) * (bottom - top));
  }
  return means;
}

// What a pixel of a mask stands for.
class MaskValues {
 public:
  // This bit marks a colour, in a mask that has no numbers of classes.
  static constexpr uint32_t kIsColour = 1U << 24;

  explicit MaskValues(const sample::Tensor& mask)
      : mask_(mask),
        elements_(mask),
        is_blurred_(!mask.traits.palette && (is_soft_mask(mask.traits.values) || mask.traits.lossy)) {}

  uint32_t at(uint32_t x, uint32_t y) const {
    if (const size_t place = y * mask_.shape.width + x; place < mask_.traits.indices.size())
      return load<uint8_t>(mask_.traits.indices, place);
    const auto level = [&](uint64_t colour) {
      const float value = elements_.at(x, y, colour) * (elements_.are_floats() ? 1.0F : 255.0F);
      const auto rounded = static_cast<uint32_t>(std::lround(std::clamp(value, 0.0F, 65535.0F)));
      return !is_blurred_ ? rounded : rounded > 127 ? 255 : 0;
    };
    const auto [red, green, blue] = std::tuple(level(0), level(1), level(2));
    return red == green && red == blue ? red : (red << 16 | green << 8 | blue) % kIsColour | kIsColour;
  }

 private:
  const sample::Tensor& mask_;
  Elements elements_;
  bool is_blurred_;  // it is then taken to show one object, in white
};

}  // namespace

Box frame_of(const sample::Tensor& image) {
  const auto [width, height] =
      std::pair(static_cast<double>(image.shape.width), static_cast<double>(image.shape.height));
  return image.traits.swaps_sides() ? Box{0, 0, height, width} : Box{0, 0, width, height};
}

std::string thumbnail_of(const sample::Tensor& tensor) {
  const Elements elements(tensor);
  if (!elements.are_there()) return "";
  const Shape& shape = tensor.shape;
  const uint64_t longest = std::max(shape.width, shape.height);
  // A tiny image is enlarged by a whole factor, so that its pixels stay sharp.
  const uint64_t shown =
      longest > kLongestSide ? kLongestSide : longest * std::max<uint64_t>(192 / longest, 1);
  const auto [width, height] =
      std::pair(divide_up(shape.width * shown, longest), divide_up(shape.height * shown, longest));
  const std::vector<float> means = resampled(elements, shape, width, height);
  // Floats have no set range.
  const auto [lowest, highest] = std::ranges::minmax(means);
  const double black = elements.are_floats() ? lowest : 0;
  const double range = elements.are_floats() ? std::max(highest - black, 1e-30) : 1;
  std::string rgb(means.size(), '\0');
  for (size_t i = 0; i < means.size(); ++i)
    rgb[3 * tensor.traits.upright_place(i / 3, width, height) + i % 3] =
        static_cast<char>(std::lround(255 * std::fmin((means[i] - black) / range, 1.0)));
  return tensor.traits.swaps_sides() ? decode::encode_jpeg(rgb, height, width)
                                     : decode::encode_jpeg(rgb, width, height);
}

std::vector<Label> areas_in(const sample::Tensor& mask, bool has_classes) {
  if (!Elements(mask).are_there()) return {};
  const MaskValues values(mask);
  const auto [width, height] =
      std::pair(static_cast<uint32_t>(mask.shape.width), static_cast<uint32_t>(mask.shape.height));
  std::vector<Label> labels;
  for (auto& [value, patches] : model::areas_of({width, height}, std::bind_front(&MaskValues::at, &values))) {
    Label& label = labels.emplace_back(Label{.kind = Label::Kind::kArea, .unit = Label::Unit::kFractions});
    if (value >= MaskValues::kIsColour || !has_classes) {
      label.colour = value >= MaskValues::kIsColour ? value - MaskValues::kIsColour : value % 64;
    } else {
      label.name = std::to_string(value);
    }
    for (const Box& patch : patches)
      label.patches.push_back(
          {patch.x / width, patch.y / height, patch.width / width, patch.height / height});
  }
  return labels;
}

}  // namespace dsverify::gallery
