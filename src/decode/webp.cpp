// OpenCV refuses animations, and files of under 32 bytes. Both are valid, so they are repacked.
#include "decode/decoders.hpp"

namespace dsverify::decode {
namespace {

constexpr size_t kRiffHeader = 12;
constexpr size_t kChunkHeader = 8;
constexpr size_t kFrameHeader = 16;
constexpr size_t kShortestForOpenCv = 32;

// The next chunk, with its header and padding. Empty if it does not fit.
Bytes take_chunk(Bytes& chunks) {
  const uint64_t size = chunks.size() < kChunkHeader ? UINT32_MAX : load<uint32_t>(chunks, 4);
  if (kChunkHeader + size > chunks.size()) return chunks = {};
  const Bytes chunk = chunks.substr(0, kChunkHeader + round_up(size, 2));
  chunks.remove_prefix(chunk.size());
  return chunk;
}

Image load_still(std::string file, bool keep_pixels) {
  file.resize(std::max(file.size(), kShortestForOpenCv));
  return load_with_opencv(file, keep_pixels);
}

Image load_frame(Bytes frame, bool keep_pixels) {
  Bytes chunks = frame.substr(std::min(frame.size(), kChunkHeader + kFrameHeader));
  Bytes picture;
  while (!chunks.empty() && !picture.starts_with("VP8")) picture = take_chunk(chunks);
  std::string file = "RIFF";
  append(file, static_cast<uint32_t>(4 + picture.size()));
  return load_still(file.append("WEBP").append(picture), keep_pixels);
}

}  // namespace

Image load_webp(Bytes content, bool keep_pixels) {
  const uint64_t length = kChunkHeader + load<uint32_t>(content, 4);
  if (length > content.size() || length < kRiffHeader)
    return {.state = Image::State::kFailed, .remark = "it is cut short"};

  std::optional<Image> first_frame;
  for (Bytes chunks = content.substr(kRiffHeader, length - kRiffHeader); !chunks.empty();) {
    const Bytes chunk = take_chunk(chunks);
    if (chunk.empty() && first_frame) first_frame->fail("a frame's header is damaged");
    if (!chunk.starts_with("ANMF")) continue;
    Image frame = load_frame(chunk, keep_pixels && !first_frame);
    if (frame.state != Image::State::kLoaded) return frame;
    if (!first_frame) first_frame = std::move(frame);
  }
  if (first_frame) return std::move(*first_frame);
  return content.size() < kShortestForOpenCv ? load_still(std::string(content), keep_pixels)
                                             : load_with_opencv(content, keep_pixels);
}

}  // namespace dsverify::decode
