#include "formats/gpu/known_jpeg.hpp"

#include <algorithm>
#include <cmath>

#include "formats/media/decode/image.hpp"
#include "formats/media/decode/jpeg_encoding.hpp"

namespace dsverify::gpu {
namespace {

// Out of 255. Decoders round, and enlarge the colour planes, each in its own way.
constexpr uint64_t kLargestDifferenceOfMeans = 3;

}  // namespace

std::string gradient_jpeg(const Shape& shape, unsigned number) {
  std::string rgb;
  for (uint64_t y = 0; y < shape.height; ++y) {
    for (uint64_t x = 0; x < shape.width; ++x) {
      const std::array<uint64_t, 3> colours{150 + 100 * x / shape.width, 70 + 100 * y / shape.height,
                                            10 + number % 60};
      for (size_t i = 0; i < colours.size(); ++i)
        rgb += static_cast<char>(colours.at((i + number) % colours.size()));
    }
  }
  return decode::encode_jpeg(std::move(rgb), shape.width, shape.height);
}

bool has_colours_of_libjpeg(const Item& jpeg, const Receipt& receipt) {
  const decode::Image image = decode::load_image(decode::Format::kJpeg, jpeg.data, {.pixels = true});
  const uint64_t channels = image.shape.channels;
  for (size_t colour = 0; colour < receipt.colour_sums.size(); ++colour) {
    uint64_t sum = 0;
    for (size_t at = colour % channels; at < image.pixels.size(); at += channels)
      sum += static_cast<uint8_t>(image.pixels[at]);
    const auto [less, more] = std::minmax(sum, receipt.colour_sums.at(colour));
    if (more - less > kLargestDifferenceOfMeans * jpeg.storage.pixels) return false;
  }
  return true;
}

bool was_left_blank(const Item& jpeg, const Receipt& receipt) {
  // One byte in 256 equals the prefill by chance.
  const double by_chance = static_cast<double>(jpeg.elements()) / 256;
  const uint64_t too_many = static_cast<uint64_t>(by_chance + 8 * std::sqrt(by_chance)) + 16;
  if (receipt.untouched >= std::min(jpeg.elements(), too_many)) return true;
  // Planes of zeros come out black, or pure green. So may a real picture.
  return std::ranges::count(receipt.colour_sums, 0U) != 0 && !has_colours_of_libjpeg(jpeg, receipt);
}

Status try_known_jpeg(Device& device) {
  const Shape shape{3, 64, 64};
  const std::string jpeg = gradient_jpeg(shape, 0);
  // One alone goes to the general decoder, and two to any in hardware. Those may fail or stay blank, since
  // the pass sees that and tries again singly.
  for (const size_t count : {1U, 2U}) {
    const std::vector<Item> items(count, {{3, shape.height * shape.width, true, false}, jpeg, shape.width});
    std::vector<Receipt> receipts(count);
    const Status status = device.process(items, receipts);
    if (status.kind == Status::Kind::kFailed && count > 1) break;
    if (status.kind != Status::Kind::kOk) return {status.kind, status.message};
    const auto is_right = [&](const Receipt& receipt) {
      return was_left_blank(items[0], receipt) ? count > 1 : has_colours_of_libjpeg(items[0], receipt);
    };
    if (!std::all_of(receipts.begin(), receipts.end(), is_right))
      return {Status::Kind::kFailed, "its colours are wrong"};
  }
  return {};
}

}  // namespace dsverify::gpu
