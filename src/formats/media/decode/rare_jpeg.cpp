// libjpeg refuses 12-bit and lossless JPEGs as it does damaged ones. Their markers tell which it was.
#include "formats/media/decode/decoders.hpp"

namespace dsverify::decode {
namespace {

enum Marker : uint8_t {
  kExtended = 0xC1,
  kProgressive = 0xC2,
  kLossless = 0xC3,
  kExtendedArithmetic = 0xC9,
  kProgressiveArithmetic = 0xCA,
  kLosslessArithmetic = 0xCB,
  kFirstRestart = 0xD0,
  kLastRestart = 0xD7,
  kEndOfImage = 0xD9,
  kStartOfScan = 0xDA,
};

// Drops coded data from the front, up to the next marker.
void skip_coded_data(Bytes& rest) {
  for (size_t at = rest.find('\xFF'); at != Bytes::npos && at + 1 < rest.size();
       at = rest.find('\xFF', at + 1)) {
    const auto next = load<uint8_t>(rest, at + 1);
    if (next != 0 && (next < kFirstRestart || next > kLastRestart)) return rest.remove_prefix(at);
  }
  rest = {};
}

// In place of a range of coefficients, a lossless scan ends its header with a predictor and a zero.
bool has_predictor(Bytes scan) {
  if (scan.size() < 3) return false;
  const auto predictor = load<uint8_t>(scan, scan.size() - 3);
  return predictor >= 1 && predictor <= 7 && scan[scan.size() - 2] == 0;
}

}  // namespace

bool is_rare_jpeg(Bytes content) {
  bool twelve_bits = false;
  bool lossless = false;
  bool scanned = false;
  for (Bytes rest = content.substr(2); rest.size() >= 2 && rest[0] == '\xFF';) {
    const auto marker = load<uint8_t>(rest, 1);
    if (marker == kEndOfImage) return scanned;
    if (marker == 0xFF) {
      rest.remove_prefix(1);
      continue;
    }
    const size_t length = rest.size() < 4 ? 0 : load<uint16_t>(rest, 2, std::endian::big);
    if (length < 2 || length + 2 > rest.size()) return false;
    const Bytes segment = rest.substr(4, length - 2);
    rest.remove_prefix(length + 2);
    switch (marker) {
      case kExtended:
      case kProgressive:
      case kExtendedArithmetic:
      case kProgressiveArithmetic: twelve_bits = segment.starts_with(char{12}); break;
      case kLossless:
      case kLosslessArithmetic: lossless = true; break;
      case kStartOfScan:
        if (!twelve_bits && !(lossless && has_predictor(segment))) return false;
        scanned = true;
        skip_coded_data(rest);
        break;
      default: break;
    }
  }
  return false;
}

}  // namespace dsverify::decode
