// Depth maps mark their holes with infinities, so any value passes.
#include <Iex.h>
#include <ImfChannelList.h>
#include <ImfFrameBuffer.h>
#include <ImfHeader.h>
#include <ImfIO.h>
#include <ImfInputPart.h>
#include <ImfMultiPartInputFile.h>
#include <ImfPartType.h>

#include <algorithm>
#include <vector>

#include "formats/media/decode/decoders.hpp"

namespace dsverify::decode {
namespace {

class ExrInput final : public Imf::IStream {
 public:
  explicit ExrInput(Bytes content) : IStream(""), content_(content) {}

  bool read(char* out, int size) override {
    ran_out = position_ > content_.size() || static_cast<size_t>(size) > content_.size() - position_;
    if (ran_out) throw Iex::InputExc("it is cut short");
    position_ += content_.copy(out, static_cast<size_t>(size), position_);
    return position_ < content_.size();
  }
  uint64_t tellg() override { return position_; }
  void seekg(uint64_t position) override { position_ = position; }

  bool ran_out = false;

 private:
  Bytes content_;
  uint64_t position_ = 0;
};

// The file has them in the order of the alphabet.
std::vector<std::string> channels_as_rgba(const Imf::ChannelList& list) {
  std::vector<std::string> names;
  for (auto channel = list.begin(); channel != list.end(); ++channel) names.emplace_back(channel.name());
  std::ranges::stable_sort(names, {}, [](const std::string& name) {
    return name.size() == 1 ? Bytes("RGBYA").find(name[0]) : Bytes::npos;
  });
  return names;
}

// It goes a row at a time, and the library keeps the block that it has last unpacked.
void read_exr_part(Imf::InputPart& part, const Request& request, Image& image) {
  const Imath::Box2i window = part.header().dataWindow();
  const std::vector<std::string> names = channels_as_rgba(part.header().channels());
  const auto length = [](int64_t first, int64_t last) { return static_cast<uint64_t>(last - first + 1); };
  if (!declare_shape(image,
                     {names.size(), length(window.min.y, window.max.y), length(window.min.x, window.max.x)}))
    return;
  const bool draws = request.needs_pixels(image.shape);
  request.reserve(draws ? image.shape.elements() : 0);
  std::vector<float> row(image.shape.width * names.size());
  Imf::FrameBuffer buffer;
  for (size_t i = 0; i < names.size(); ++i) {
    const Imf::Channel& channel = part.header().channels()[names[i]];
    const auto step = static_cast<int64_t>(sizeof(float) * names.size());
    // The library adds the column's number to the address.
    char* origin = reinterpret_cast<char*>(&row[i]) - step * window.min.x;
    buffer.insert(names[i], {Imf::FLOAT, origin, static_cast<size_t>(step * channel.xSampling), 0,
                             channel.xSampling, channel.ySampling});
  }
  part.setFrameBuffer(buffer);
  for (int64_t y = window.min.y; y <= window.max.y; ++y) {
    part.readPixels(static_cast<int>(y));
    for (size_t i = 0; draws && i < row.size(); ++i)
      image.pixels += static_cast<char>(static_cast<uint8_t>(row[i] > 0 ? std::min(row[i], 1.0F) * 255 : 0));
  }
}

// OpenEXR 3.4 has brought compressions that earlier versions take for damage.
bool has_newer_compression(Bytes content) {
  constexpr Bytes kAttribute("compression\0compression\0\1\0\0\0", 28);
  const size_t at = content.substr(0, kMiB).find(kAttribute) + kAttribute.size();
  constexpr uint8_t kMostKnown = 15;
  return at >= kAttribute.size() && at < content.size() &&
         load<uint8_t>(content, at) >= Imf::NUM_COMPRESSION_METHODS &&
         load<uint8_t>(content, at) <= kMostKnown;
}

}  // namespace

Image load_exr(const Request& request) {
  // The library reserves memory for what a header declares, before it has read any of that.
  constexpr int kLongestSide = 1 << 17;
  [[maybe_unused]] static const bool is_limited =
      (Imf::Header::setMaxImageSize(kLongestSide, kLongestSide),
       Imf::Header::setMaxTileSize(kLongestSide / 8, kLongestSide / 8), true);
  if (has_newer_compression(request.content)) return {Image::State::kUnsupported};
  ExrInput input(request.content);
  try {
    Imf::MultiPartInputFile file(input, 0, /*reconstructChunkOffsetTable=*/false);
    Request without_pixels = request;
    without_pixels.wanted = {.route = request.wanted.route};
    Image image;
    for (int i = 0; i < file.parts() && image.state == Image::State::kLoaded; ++i) {
      if (file.header(i).hasType() && Imf::isDeepData(file.header(i).type()))
        return {Image::State::kUnsupported};
      Imf::InputPart part(file, i);
      Image later;
      read_exr_part(part, i == 0 ? request : without_pixels, i == 0 ? image : later);
      if (later.state == Image::State::kFailed) return later;
    }
    image.traits.deep = true;
    return image;
  } catch (const std::bad_alloc&) {
    throw;
  } catch (const std::exception&) {
    return failed_image(input.ran_out ? "it is cut short" : "it is corrupt");
  }
}

}  // namespace dsverify::decode
