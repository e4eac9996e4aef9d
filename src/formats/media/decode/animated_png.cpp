// libpng reads only the first image of an animated PNG. So each later frame is made into a PNG of its own.
#include "core/hash/crc.hpp"
#include "formats/media/decode/decoders.hpp"

namespace dsverify::decode {
namespace {

constexpr size_t kPngSignatureSize = 8;
constexpr size_t kChunkFrame = 12;

std::string png_chunk(Bytes type, Bytes body) {
  std::string chunk;
  append(chunk, static_cast<uint32_t>(body.size()), std::endian::big);
  chunk.append(type).append(body);
  append(chunk, hash::crc32(0, Bytes(chunk).substr(4)), std::endian::big);
  return chunk;
}

class Animation {
 public:
  explicit Animation(const Request& request) : request_(request) {}

  std::string find_flaw() {
    Bytes rest = request_.content.substr(kPngSignatureSize);
    for (Bytes type; flaw_.empty() && type != "IEND" && rest.size() >= kChunkFrame;) {
      type = rest.substr(4, 4);
      const Bytes body = rest.substr(8, load<uint32_t>(rest, 0, std::endian::big));
      rest.remove_prefix(std::min(rest.size(), kChunkFrame + body.size()));
      // With no count, or an impossible one, loaders take it for a still.
      if (type == "IDAT" && promised_ == 0) return "";
      read(type, body);
    }
    return flaw_.empty() && frames_ < promised_ ? "it has fewer frames than it promises" : flaw_;
  }

 private:
  static uint64_t number_at(Bytes body, size_t at) { return load<uint32_t>(body, at, std::endian::big); }

  void read(Bytes type, Bytes body) {
    constexpr size_t kControlSize = 26;
    if (type == "IHDR") header_ = body;
    if (type == "PLTE") palette_ = png_chunk(type, body);
    if (type == "acTL" && body.size() >= 4)
      promised_ = number_at(body, 0) <= INT32_MAX ? number_at(body, 0) : 0;
    // The frame before it is the first image, which has been read.
    if (type == "IDAT") control_ = {};
    if (type == "fcTL" || type == "IEND") end_frame();
    if (type != "fcTL" && type != "fdAT") return;
    if (body.size() < (type == "fcTL" ? kControlSize : 4) || number_at(body, 0) != sequence_++) {
      flaw_ = "its frames are out of order";
    } else if (type == "fdAT") {
      data_ += png_chunk("IDAT", body.substr(4));
    } else {
      control_ = body;
      ++frames_;
    }
  }

  // A frame's control has its width, its height, and then its place.
  void end_frame() {
    const std::string data = std::exchange(data_, {});
    if (control_.empty() || header_.empty()) return;
    if (number_at(control_, 4) + number_at(control_, 12) > number_at(header_, 0) ||
        number_at(control_, 8) + number_at(control_, 16) > number_at(header_, 4)) {
      flaw_ = "a frame lies outside the image";
      return;
    }
    const std::string still =
        std::string(request_.content.substr(0, kPngSignatureSize)) +
        png_chunk("IHDR", std::string(control_.substr(4, 8)).append(header_.substr(8))) + palette_ + data +
        png_chunk("IEND", "");
    Request of_frame = request_;
    of_frame.content = still;
    of_frame.wanted = {.route = request_.wanted.route};
    if (const Image frame = load_png(of_frame); frame.state == Image::State::kFailed)
      flaw_ = "its frame " + std::to_string(frames_) + " is damaged (" + frame.remark + ")";
  }

  const Request& request_;
  Bytes header_;
  std::string palette_;
  uint64_t promised_ = 0;
  uint64_t frames_ = 0;
  uint64_t sequence_ = 0;
  Bytes control_;
  std::string data_;
  std::string flaw_;
};

}  // namespace

std::string flaw_in_later_frames(const Request& request) { return Animation(request).find_flaw(); }

}  // namespace dsverify::decode
