#include "formats/media/sample/sample.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/io/path.hpp"
#include "formats/media/sample/atoms.hpp"
#include "formats/media/sample/builder.hpp"
#include "formats/media/sample/impostor.hpp"
#include "formats/media/sample/inflate.hpp"

namespace dsverify::sample {
namespace {

using State = Sample::State;

bool is_key_of_label(Bytes key) {
  constexpr std::array<Bytes, 6> kNames = {"label", "target", "class", "class_id", "cls", "y"};
  return std::count(kNames.begin(), kNames.end(), key) != 0;
}

// Peels off codecs until it reaches images and arrays.
class Unwrapper {
 public:
  explicit Unwrapper(Keep keep) : builder_(keep) {}

  Sample run(Bytes value) {
    Sample& sample = builder_.sample;
    if (read(value, 0)) return std::move(sample);
    // A raw integer can be all zeros.
    if (!value.empty() && value.size() <= sizeof(uint64_t) && all_zero(value)) return {};
    if (const std::optional<Reason> what = impostor(value)) return {.state = State::kJunk, .remark = {*what}};
    return {is_text(value) ? State::kText : State::kUnknown};
  }

 private:
  bool read(Bytes value, size_t depth) {
    if (depth > kMaxNesting) {
      builder_.fail(Remark{Reason::kTooDeep});
      return true;
    }
    // Protocol buffers come first: one can start as zlib does, and is the surer match.
    return builder_.add_image(value) || read_npy(value, builder_) || read_datum(value, builder_) ||
           read_annotated_datum(value, builder_) || read_tensor_protos(value, builder_) ||
           read_stream(value, depth) || read_pickle(value, depth) || read_msgpack(value, depth);
  }

  bool read_stream(Bytes value, size_t depth) {
    const bool gzip = starts_as_gzip(value);
    if (!gzip && !starts_as_zlib(value)) return false;
    const Inflated inflated = inflate_all(value, allowance_);
    allowance_ -= std::min(allowance_, inflated.size);
    if (inflated.too_large) past_limit_ = true;
    // zlib's header proves little, unless something has come out after it.
    if (!gzip && !inflated.failure.empty() && !inflated.too_large && inflated.bytes.size() < 64) return false;
    const Bytes name = gzip ? "gzip" : "zlib";
    if (inflated.failure.empty()) {
      read(inflated.bytes, depth + 1);
    } else {
      builder_.fail(fmt::format("bad {} stream: {}", name, inflated.failure));
    }
    builder_.wrap_in(name);
    return true;
  }

  bool read_pickle(Bytes value, size_t depth) {
    if (!starts_as_pickle(value)) return false;
    if (!read_atoms(scan_pickle, value, depth).whole) builder_.fail("bad pickle: it is cut short or corrupt");
    builder_.wrap_in("pickle");
    return true;
  }

  // Nearly any bytes start like msgpack, so it has to be a container that ends with the value.
  bool read_msgpack(Bytes value, size_t depth) {
    const auto first = value.empty() ? 0 : load<uint8_t>(value, 0);
    const bool container = (first > 0x80 && first <= 0x9F) || (first >= 0xDC && first <= 0xDF);
    const bool binary = first >= 0xC4 && first <= 0xC6;
    if (!container && !binary) return false;
    const Scan scan = scan_msgpack(value, [](const Atom&) {});
    if (!scan.whole && !scan.too_deep) return false;
    if (scan.too_deep) builder_.fail(Remark{Reason::kTooDeep});
    if (scan.whole) read_atoms(scan_msgpack, value, depth);
    builder_.wrap_in("msgpack");
    return true;
  }

  // The label is the integer under a key such as "label", or a tuple's only one, or the one that follows
  // its image and ends it.
  Scan read_atoms(Scan (*scan_with)(Bytes, const OnAtom&), Bytes value, size_t depth) {
    Sample& sample = builder_.sample;
    bool after_label_key = false;
    bool after_image = false;
    bool last_of_pair = false;
    uint64_t integers = 0;
    int64_t last_integer = 0;
    const Scan scan = scan_with(value, [&](const Atom& atom) {
      const bool integer = atom.kind == Atom::Kind::kInteger;
      if (integer && after_label_key) sample.labels.push_back(atom.integer);
      last_of_pair = integer && after_image;
      if (integer) {
        ++integers;
        last_integer = atom.integer;
      }
      after_label_key = is_key_of_label(atom.bytes);
      after_image = !atom.bytes.empty() && read_embedded(atom.bytes, depth + 1);
    });
    if (!scan.has_map && (last_of_pair || (integers == 1 && !scan.has_object && sample.labels.empty())))
      sample.labels.push_back(last_integer);
    return scan;
  }

  // Any string may be an array's raw bytes, and start like anything by chance. So a wrapped one counts
  // only if it loads.
  bool read_embedded(Bytes bytes, size_t depth) {
    if (const std::optional<decode::Format> format = decode::format_of(bytes))
      return format != decode::Format::kNetpbm && builder_.add_image(bytes);
    if (past_limit_ || (!starts_as_gzip(bytes) && !starts_as_zlib(bytes) && !starts_as_pickle(bytes)))
      return false;
    Sample outer = std::exchange(builder_.sample, {});
    read(bytes, depth);
    const bool loaded =
        !builder_.sample.tensors.empty() || builder_.sample.remark.reason == Reason::kTooDeep || past_limit_;
    std::swap(outer, builder_.sample);
    if (loaded) builder_.absorb(std::move(outer));
    return loaded;
  }

  Builder builder_;
  uint64_t allowance_ = kMaxInflatedSize;  // for all the streams in the value
  bool past_limit_ = false;
};

bool extension_suits(decode::Format format, const std::string& extension) {
  using enum decode::Format;
  switch (format) {
    case kJpeg:
      return extension.starts_with("jpe") || extension == "jpg" || extension == "jfif" || extension == "mpo";
    case kTiff: return extension.starts_with("tif");
    case kNetpbm: return extension.starts_with('p') && extension.ends_with('m');
    case kJpeg2000:
      return extension.starts_with("j2") || extension == "jp2" || extension == "jpf" || extension == "jpx";
    case kPng: return extension.ends_with("png");
    case kHeif: return extension.starts_with("hei") || extension == "hif";
    case kAvif: return extension == "avif" || extension == "heif" || extension == "hif";
    case kJpegXl: return extension == "jxl";
    case kExr: return extension == "exr";
    case kRadiance: return extension == "hdr";
    default: return extension == ascii_lower(decode::name_of(format));
  }
}

}  // namespace

void Sample::join(Sample part) {
  std::move(part.tensors.begin(), part.tensors.end(), std::back_inserter(tensors));
  labels.insert(labels.end(), part.labels.begin(), part.labels.end());
  if (format.empty()) format = std::move(part.format);
}

Sample load_value(Bytes value, Keep keep) { return Unwrapper(keep).run(value); }

Sample load_array_file(Bytes content, Keep keep) {
  Builder builder(keep);
  // numpy.load() also opens a pickle or a zip file of this name.
  if (!read_npy(content, builder) && !starts_as_pickle(content) && impostor(content) != Reason::kZip)
    builder.fail(impostor(content) ? Remark{*impostor(content)}
                                   : Remark{Reason::kNotOfFormat, "a NumPy array"});
  return std::move(builder.sample);
}

Sample load_image_file(Bytes path, Bytes content, Keep keep) {
  Builder builder(keep);
  const std::string extension = io::extension_of(path);
  builder.require_image(content, extension == "tga" ? std::optional(decode::Format::kTga) : std::nullopt);
  Sample& sample = builder.sample;
  const std::optional<decode::Format> format = decode::format_of(content);
  if (format && sample.state == State::kLoaded && !sample.remark && !extension.empty() &&
      !extension_suits(*format, extension))
    sample.remark.detail = fmt::format("it is a {} named .{}", decode::name_of(*format), extension);
  return std::move(sample);
}

}  // namespace dsverify::sample
