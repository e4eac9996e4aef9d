// Proving that an image file loads. The decoder is chosen by the bytes wherever they have a signature.
#pragma once

#include <optional>
#include <string>
#include <utility>

#include "core/base/bytes.hpp"
#include "dsverify/profile.hpp"
#include "formats/media/decode/luma.hpp"
#include "formats/media/decode/route.hpp"
#include "formats/media/decode/traits.hpp"

namespace dsverify::decode {

// OpenCV's own limit, and above Pillow's.
constexpr uint64_t kMaxPixels = uint64_t{1} << 30;

enum class Format {
  kJpeg,
  kPng,
  kGif,
  kWebp,
  kTiff,
  kBmp,
  kNetpbm,
  kJpeg2000,
  kSunRaster,
  kRadiance,
  kExr,
  kHeif,
  kAvif,
  kJpegXl,
  kTga,
};

// TGA has no signature, so this is never its answer.
std::optional<Format> format_of(Bytes content);
// Whether other bytes start as these do, by chance, often enough to matter.
bool has_weak_signature(Format format, Bytes content);
Bytes name_of(Format format);

struct Image {
  enum class State {
    kLoaded,
    kFailed,
    kUnsupported,  // perhaps valid, in a form that no decoder here reads
    kNoDecoder,    // the module of its decoder could not be loaded
  };

  State state = State::kLoaded;
  Shape shape{};
  // Why it did not load; or, if it did, what is odd about it.
  std::string remark{};
  // If asked for: one byte an element, interleaved, as gray or RGB, then any alpha; or CMYK.
  // What did not load may have some.
  std::string pixels{};
  Luma luma{};  // if asked for, and if it has loaded and its pixels can be had
  Traits traits{};
  bool judged_fast = false;  // and not by its reference library

  void fail(std::string why) {
    if (std::exchange(state, State::kFailed) != State::kFailed) remark = std::move(why);
  }
};

struct Wanted {
  bool pixels = false;
  bool values = false;   // for Traits::values
  bool indices = false;  // for Traits::indices, beside the pixels
  LumaPlanner luma = nullptr;
  Route route = chosen_route();
};

// Thread-safe. Never throws for what `content` holds.
Image load_image(Format format, Bytes content, const Wanted& wanted);

}  // namespace dsverify::decode
