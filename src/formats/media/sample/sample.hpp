// Loading a value or an image file as a trainer would.
#pragma once

#include <string>
#include <vector>

#include "core/base/bytes.hpp"
#include "core/findings/remark.hpp"
#include "core/hash/digest.hpp"
#include "dsverify/gallery.hpp"
#include "formats/media/decode/luma.hpp"
#include "formats/media/sample/npy.hpp"

namespace dsverify::sample {

// What is kept of each tensor, beyond its shape.
struct Keep {
  enum class Data {
    kNone,
    kForUpload,  // a JPEG is left as it is
    kPixels,     // of damaged images too
  };

  bool fingerprint = false;
  bool values = false;  // which of them a mask has
  bool labels = false;  // for Sample::shown
  Data data = Data::kNone;
  decode::LumaPlanner luma = nullptr;
};

// An image or an array.
struct Tensor {
  // One that is kUnread has been proved sound, and was never in memory.
  enum class Form { kInterleavedBytes, kPlanarBytes, kPlanarFloats, kJpeg, kUnread };

  void set_fingerprint(const hash::Sha256& digest) {
    view(digest).copy(fingerprint.data(), fingerprint.size());
  }

  Shape shape;
  Form form = Form::kInterleavedBytes;
  std::string data{};
  decode::Traits traits{};
  bool is_image = false;       // and not an array
  bool is_partner = false;     // such as a mask, which is held to other rules
  hash::Xxh128 fingerprint{};  // of its bytes as they are stored, without labels and wrapping
  decode::Luma luma{};         // only of an image, or of an array of bytes that can be one
  uint64_t slices = 0;         // of a volume, whose channels are these times any modalities
};

// A video, whose one tensor has the shape of a frame.
struct Clip {
  std::string codec;
  uint64_t frames = 0;
  double seconds = 0;
};

// A last side of up to four is taken for the channels. Otherwise the leading sides are folded into them.
Shape shape_of_sides(const std::vector<uint64_t>& sides);

struct Sample {
  // In order of how sure it is that the value was meant as a sample.
  enum class State : uint8_t {
    kUnknown,
    kText,
    kJunk,       // empty, zeros or an error page: `remark` says which
    kContainer,  // a well-formed pickle, msgpack or stream with nothing to load in it
    kUnsupported,
    kNoDecoder,
    kFailed,
    kLoaded,
  };

  // For one that is past the limit on what is held in memory.
  static Sample too_large() { return {.state = State::kUnsupported, .remark = {Reason::kTooLargeToLoad}}; }
  static Sample of_shape(std::string format, const Shape& shape) {
    return {
        .state = State::kLoaded, .format = std::move(format), .tensors = {{shape, Tensor::Form::kUnread}}};
  }
  Remark why_unsupported() const { return remark ? remark : Remark{Reason::kUnsupportedFormat, format}; }

  // Adds the tensors and labels of a part that has loaded.
  void join(Sample part);

  State state = State::kUnknown;
  std::string format{};  // "JPEG in pickle"
  // Why it did not load; or, if it did, what is odd about it.
  Remark remark{};
  std::vector<Tensor> tensors{};
  std::vector<int64_t> labels{};
  std::vector<Box> boxes{};    // if its own format has them
  std::vector<Label> shown{};  // its objects and its texts, if they are kept
  bool raw_datum = false;
  std::optional<Clip> clip{};
};

// These are thread-safe, and never throw for what the bytes hold.
Sample load_value(Bytes value, Keep keep);
// A file that loaders will take for an image, so anything else has failed.
Sample load_image_file(Bytes path, Bytes content, Keep keep);
// The same for one named .npy.
Sample load_array_file(Bytes content, Keep keep);
// For bare numbers, which are to be of this type and shape.
Sample load_raw(Bytes content, const NpyHeader& form, Keep keep);

}  // namespace dsverify::sample
