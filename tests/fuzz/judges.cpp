#include "fuzz/judges.hpp"

#include <zlib.h>

#include "core/flate/leap.hpp"
#include "core/hash/crc.hpp"

namespace dsverify::test {
namespace {

// The type and the body of each whole chunk.
std::vector<Bytes> chunks_of(Bytes png) {
  std::vector<Bytes> chunks;
  for (size_t at = 8; at + 12 <= png.size();) {
    const size_t size = load<uint32_t>(png, at, std::endian::big);
    if (at + 12 + size > png.size()) break;
    chunks.push_back(png.substr(at + 4, 4 + size));
    at += 12 + size;
  }
  return chunks;
}

size_t end_of(Bytes chunk, Bytes png) {
  return static_cast<size_t>(chunk.data() - png.data()) + chunk.size();
}

struct Inflated {
  std::string bytes;
  bool valid = false;
  size_t unused = 0;
};

Inflated inflated_by_zlib(Bytes stream, size_t most, Bytes window) {
  std::string bytes(most, '\0');
  z_stream state{};
  inflateInit2(&state, -MAX_WBITS);
  if (!window.empty())
    inflateSetDictionary(&state, reinterpret_cast<const Bytef*>(window.data()),
                         static_cast<uInt>(window.size()));
  state.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(stream.data()));
  state.avail_in = static_cast<uInt>(stream.size());
  state.next_out = reinterpret_cast<Bytef*>(bytes.data());
  state.avail_out = static_cast<uInt>(bytes.size());
  const bool valid = inflate(&state, Z_FINISH) == Z_STREAM_END;
  bytes.resize(state.total_out);
  inflateEnd(&state);
  return {bytes, valid, state.avail_in};
}

// Whatever is asked for, the verdict is the same. And the fast judges see what libjpeg and libpng do.
bool lumas_agree(decode::Format format, Bytes content, const decode::Image& judged) {
  if (format != decode::Format::kJpeg && format != decode::Format::kPng) return true;
  const decode::LumaPlanner plan = [](const Shape& shape) {
    return decode::LumaPlan{{divide_up(shape.width, 8), divide_up(shape.height, 8)}};
  };
  const decode::Image due =
      decode::load_image(format, content, {.luma = plan, .route = decode::Route::kReference});
  const decode::Image ours = decode::load_image(format, content, {.luma = plan});
  return ours.state == judged.state && due.state == judged.state && ours.luma &&
         ours.luma.plane.values == due.luma.plane.values;
}

}  // namespace

Comparison compare_routes(decode::Format format, Bytes content) {
  if (decode::format_of(content) != format) return {false, true};
  const decode::Image reference = decode::load_image(format, content, {.route = decode::Route::kReference});
  // A small JPEG is judged fast only once its tables have been seen.
  decode::load_image(format, content, {.route = decode::Route::kPortable});
  Comparison comparison{false, !reference.judged_fast};
  for (const decode::Route route : decode::available_routes()) {
    if (route == decode::Route::kReference) continue;
    const decode::Image image = decode::load_image(format, content, {.route = route});
    comparison.judged_fast = comparison.judged_fast || image.judged_fast;
    comparison.agrees = comparison.agrees && image.state == reference.state &&
                        image.shape == reference.shape && image.remark == reference.remark;
  }
  comparison.agrees =
      comparison.agrees && (!comparison.judged_fast || lumas_agree(format, content, reference));
  return comparison;
}

std::optional<bool> inflaters_agree(Bytes stream, size_t piece_size) {
  using Status = flate::Status;
  std::string ours;
  flate::Inflater inflater;
  Status status = Status::kNeedsInput;
  Bytes rest = stream;
  while (status == Status::kHasMore || (status == Status::kNeedsInput && !rest.empty())) {
    Bytes piece = rest.substr(0, piece_size);
    const size_t given = piece.size();
    const flate::Inflater::Result result = inflater.inflate(piece);
    rest.remove_prefix(given - piece.size());
    ours += result.output;
    status = result.status;
  }

  const Inflated theirs = inflated_by_zlib(stream, ours.size() + 1, "");
  if (ours != theirs.bytes || theirs.valid != (status == Status::kDone)) return false;
  return theirs.valid ? std::optional(rest.size() == theirs.unused) : std::nullopt;
}

Comparison leaps_agree(Bytes stream, size_t piece_size) {
  std::string window;
  for (size_t i = 0; i < flate::kLargestWindow; ++i) window += static_cast<char>(i * i >> 7);
  std::vector<Bytes> pieces;
  for (size_t at = 0; at <= stream.size(); at += piece_size) pieces.push_back(stream.substr(at, piece_size));
  flate::Inflater inflater;
  inflater.resume({}, window);
  const flate::Leap leap = flate::leap(inflater, pieces, 128 * kKiB);
  std::string ours;
  bool sums_hold = true;
  for (const auto& [bytes, crc32] : leap.outputs) {
    ours += bytes;
    sums_hold = sums_hold && crc32 == crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
  }
  Bytes rest = stream.substr(leap.input_used);
  flate::Inflater::Result result{flate::Status::kHasMore, {}};
  while (result.status == flate::Status::kHasMore) {
    result = inflater.inflate(rest);
    ours += result.output;
  }
  const Inflated theirs = inflated_by_zlib(stream, ours.size() + 1, window);
  return {leap.outputs.size() > 1,
          sums_hold && ours == theirs.bytes && theirs.valid == (result.status == flate::Status::kDone)};
}

std::string with_mended_crcs(Bytes png) {
  std::string mended(png);
  for (const Bytes chunk : chunks_of(png))
    mended.replace(end_of(chunk, png), 4, view(encode(hash::crc32(0, chunk), std::endian::big)));
  return mended;
}

std::string with_mended_adler(Bytes png) {
  std::string mended(png);
  std::string stream;
  Bytes last;
  for (const Bytes chunk : chunks_of(png)) {
    if (chunk.starts_with("IDAT")) stream += (last = chunk).substr(4);
  }
  if (last.size() < 8) return mended;
  Bytes blocks = Bytes(stream).substr(2);
  uint32_t adler = 1;
  flate::Inflater inflater;
  for (bool more = true; more;) {
    const auto [status, output] = inflater.inflate(blocks);
    adler = hash::adler32(adler, output);
    more = status == flate::Status::kHasMore;
  }
  return mended.replace(end_of(last, png) - 4, 4, view(encode(adler, std::endian::big)));
}

}  // namespace dsverify::test
