#include "formats/container/video/codec.hpp"

#include <algorithm>

#include "core/base/text.hpp"

namespace dsverify::video {
namespace {

using namespace std::string_view_literals;

// Each name has its tags in MP4, Matroska and AVI. No frame of these codecs starts with eight zeros.
constexpr auto kCodecs = std::to_array<std::pair<Bytes, Bytes>>({
    {"h264", " avc1 avc3 v_mpeg4/iso/avc h264 x264 "},
    {"hevc", " hvc1 hev1 dvh1 dvhe v_mpegh/iso/hevc hevc h265 "},
    {"av1", " av01 v_av1 "},
    {"vp9", " vp09 v_vp9 vp90 "},
    {"vp8", " vp08 v_vp8 vp80 "},
    {"mpeg4", " mp4v v_mpeg4/iso/asp v_mpeg4/iso/sp xvid divx dx50 fmp4 "},
    {"mjpeg", " jpeg mjpa v_mjpeg mjpg "},
    {"prores", " apch apcn apcs apco ap4h ap4x v_prores "},
    {"aac", " mp4a a_aac "},
});

constexpr uint64_t kWord = sizeof(uint64_t);
// Outside slices, some encoders write a few zeros in a row, though they should not.
constexpr uint64_t kShortestHoleInFrame = 64;

struct Zeros {
  uint64_t begin;
  uint64_t end;
};

// The first run that covers one of the range's 64-bit words. Both ends are `end` if there is none.
Zeros find_zeros(Window& file, uint64_t offset, uint64_t end) {
  for (bool found = false; !found;) {
    if (end - offset < kWord) return {end, end};
    const Bytes piece = file.some(offset, end);
    size_t at = 0;
    while (at + kWord <= piece.size() && load<uint64_t>(piece, at) != 0) at += kWord;
    found = at + kWord <= piece.size();
    offset += at;
  }
  Zeros zeros{offset, offset};
  for (size_t other = Bytes::npos; other == Bytes::npos && zeros.end < end;) {
    const Bytes piece = file.some(zeros.end, end);
    other = piece.find_first_not_of('\0');
    zeros.end += std::min(other, piece.size());
  }
  return zeros;
}

// In a stream with start codes, zeros may only lead up to one, or end the frame.
bool has_hole_between_start_codes(Window& file, uint64_t offset, uint64_t end) {
  for (Zeros zeros = find_zeros(file, offset, end); zeros.end < end;
       zeros = find_zeros(file, zeros.end, end)) {
    if (zeros.end - zeros.begin >= kShortestHoleInFrame && file.at(zeros.end, 1) != "\1") return true;
  }
  return false;
}

}  // namespace

Codec::Codec(Bytes tag, Bytes setup) : name_(tag) {
  const std::string word = " " + ascii_lower(tag) + " ";
  for (const auto& [name, tags] : kCodecs) {
    if (tags.find(word) == Bytes::npos) continue;
    name_ = name;
    has_rules_ = !tag.empty();
  }
  const size_t width_at = name_ == "h264" ? 4 : name_ == "hevc" ? 21 : Bytes::npos;
  if (width_at < setup.size() && setup[0] == 1) width_of_lengths_ = 1 + (load<uint8_t>(setup, width_at) & 3U);
}

bool Codec::is_sound(Window& file, uint64_t offset, uint64_t size) {
  if (!has_rules_ || size < kWord) return true;
  const Bytes start = file.at(offset, kWord);
  if (all_zero(start)) return false;
  const bool has_start_code = start.starts_with("\0\0\1"sv) || start.starts_with("\0\0\0\1"sv);
  if (width_of_lengths_ != 0) return has_sound_units(file, offset, offset + size);
  const bool uses_start_codes = name_ == "h264" || name_ == "hevc" || name_ == "mpeg4";
  return !uses_start_codes || !has_start_code || !has_hole_between_start_codes(file, offset, offset + size);
}

bool Codec::is_slice(uint8_t header) const {
  return name_ == "hevc" ? header >> 1 < 32 : (header & 31) >= 1 && (header & 31) <= 5;
}

// Units fill their frame, and a slice has no zeros in a row but at its end.
bool Codec::has_sound_units(Window& file, uint64_t offset, uint64_t end) {
  while (end - offset > width_of_lengths_) {
    const Bytes head = file.at(offset, width_of_lengths_ + 1);
    const uint64_t length = big_endian(head, 0, width_of_lengths_);
    const auto header = load<uint8_t>(head, width_of_lengths_);
    offset += width_of_lengths_;
    if (length == 0 || length > end - offset) return false;
    const uint64_t unit_end = offset + length;
    const Zeros zeros = is_slice(header) ? find_zeros(file, offset, unit_end) : Zeros{unit_end, unit_end};
    if (zeros.end < unit_end) return false;
    if (zeros.begin < unit_end) {
      // Nothing follows to show that a file's tail was zeroed, but an encoder that pads has done so before.
      if (unit_end == file.size() && !pads_with_zeros_) return false;
      pads_with_zeros_ = true;
    }
    offset = unit_end;
  }
  return true;
}

}  // namespace dsverify::video
