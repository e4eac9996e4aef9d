#include "formats/media/decode/fast/jpeg_judge.hpp"

#include "formats/media/decode/fast/jpeg_baseline.hpp"
#include "formats/media/decode/fast/jpeg_progressive.hpp"

namespace dsverify::decode::fast {
namespace {

constexpr Bytes kEndOfImage = "\xFF\xD9";
// A component then has under 2^20 blocks. So the sum of their DC differences, each of at most kLargestDcSize
// bits, cannot overflow an int, which libjpeg refuses.
constexpr uint64_t kMostPixels = 60'000'000;
constexpr int kMostScans = 100;

// A sequential JPEG may have a scan for each component too, but hardly any does.
bool is_whole_image(const Scan& scan, const JpegHeader& header) {
  size_t components = 1;
  for (size_t i = 1; i < scan.mcu.size(); ++i)
    components += scan.mcu[i].component != scan.mcu[i - 1].component ? 1U : 0U;
  return components == header.components.size() && scan.first == 0 && scan.last == kCoefficients - 1 &&
         scan.bit_before == 0 && scan.lowest_bit == 0;
}

}  // namespace

bool has_sound_scans(JpegHeader header, Bytes rest, Route route, DcTerms* terms) {
  if (uint64_t{header.width} * header.height > kMostPixels) return false;
  if (!header.progressive) {
    const std::optional<Scan> scan = take_scan(header, rest);
    return scan && rest.starts_with(kEndOfImage) && is_whole_image(*scan, header) &&
           walk_baseline(*scan, route, terms);
  }
  Progression progression(header.components.size());
  for (int scans = 0; scans < kMostScans; ++scans) {
    const std::optional<Scan> scan = take_scan(header, rest);
    if (!scan || !progression.walk(*scan, route, terms)) return false;
    if (rest.starts_with(kEndOfImage)) return true;
  }
  return false;
}

}  // namespace dsverify::decode::fast
