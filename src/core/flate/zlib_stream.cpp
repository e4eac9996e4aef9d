#include "core/flate/zlib_stream.hpp"

#include "core/flate/inflater.hpp"
#include "core/hash/crc.hpp"

namespace dsverify::flate {

bool inflate_zlib_stream(Bytes stream, const std::function<bool(Bytes)>& take) {
  constexpr unsigned kDeflate = 8;
  constexpr unsigned kHasDictionary = 0x20;
  if (stream.size() < 2) return false;
  const unsigned header = load<uint16_t>(stream, 0, std::endian::big);
  const size_t window = size_t{256} << (header >> 12);
  if (header % 31 != 0 || (header >> 8 & 15) != kDeflate || (header & kHasDictionary) != 0 ||
      window > kLargestWindow)
    return false;
  stream.remove_prefix(2);
  Inflater inflater(window);
  uint32_t adler = 1;
  Inflater::Result result{Status::kHasMore, {}};
  while (result.status == Status::kHasMore) {
    result = inflater.inflate(stream);
    if (!take(result.output)) return false;
    adler = hash::adler32(adler, result.output);
  }
  return result.status == Status::kDone && stream == view(encode(adler, std::endian::big));
}

}  // namespace dsverify::flate
