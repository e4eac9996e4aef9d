#include "formats/media/sample/inflate.hpp"

#define ZLIB_CONST
#include <zlib.h>

#include <algorithm>
#include <memory>

namespace dsverify::sample {
namespace {

// More output than this is only counted at first, so that a bomb costs no memory.
constexpr uint64_t kKeptOnTrust = 64 * kMiB;

// Returns the size of the output, of which the first `keep` bytes are stored.
uint64_t run(Bytes input, uint64_t limit, uint64_t keep, Inflated& out) {
  constexpr int kEitherHeader = MAX_WBITS + 32;
  z_stream stream{};
  if (inflateInit2(&stream, kEitherHeader) != Z_OK) throw std::bad_alloc();
  const std::unique_ptr<z_stream, decltype(&inflateEnd)> guard(&stream, inflateEnd);
  stream.next_in = reinterpret_cast<const Bytef*>(input.data());
  stream.avail_in = static_cast<uInt>(input.size());

  std::array<char, 32 * kKiB> window;
  uint64_t size = 0;
  while (size <= limit) {
    stream.next_out = reinterpret_cast<Bytef*>(window.data());
    stream.avail_out = window.size();
    const int status = inflate(&stream, Z_NO_FLUSH);
    const size_t got = window.size() - stream.avail_out;
    if ((size += got) <= keep) out.bytes.append(window.data(), got);
    if (status == Z_OK) continue;
    if (status == Z_MEM_ERROR) throw std::bad_alloc();
    if (status != Z_STREAM_END) out.failure = stream.msg != nullptr ? stream.msg : "it is cut short";
    if (status != Z_STREAM_END || !starts_as_gzip(input.substr(input.size() - stream.avail_in))) break;
    inflateReset(&stream);
  }
  return size;
}

}  // namespace

bool starts_as_gzip(Bytes input) { return input.starts_with("\x1F\x8B\x08"); }

bool starts_as_zlib(Bytes input) {
  return input.size() > 2 && (input[0] & 0x8F) == Z_DEFLATED &&
         load<uint16_t>(input, 0, std::endian::big) % 31 == 0;
}

Inflated inflate_all(Bytes input, uint64_t limit) {
  Inflated out;
  const uint64_t size = run(input, limit, kKeptOnTrust, out);
  if (size > limit)
    return {.bytes = "", .failure = "it inflates past the limit of 1 GiB", .too_large = true, .size = size};
  out.size = size;
  if (out.failure.empty() && size > kKeptOnTrust) {
    out.bytes.clear();
    out.bytes.reserve(size);
    run(input, limit, limit, out);
  }
  return out;
}

}  // namespace dsverify::sample
