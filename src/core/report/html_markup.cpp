#include "core/report/html_markup.hpp"

#include <fmt/format.h>

#include "dsverify/render.hpp"

namespace dsverify::report {

std::string escaped(Bytes text) {
  std::string html;
  for (const char c : text)
    html += Bytes("<>&\"'").find(c) == Bytes::npos ? std::string(1, c) : fmt::format("&#{};", int{c});
  return html;
}

std::string as_html_text(Bytes bytes) {
  constexpr size_t kLongest = 300;
  size_t size = std::min(bytes.size(), kLongest);
  // The cut goes before a character's first byte.
  while (size < bytes.size() && size > kLongest - 3 && (bytes[size] & 0xC0) == 0x80) --size;
  return escaped(printable(bytes.substr(0, size))) + (size < bytes.size() ? "…" : "");
}

ClassColours::ClassColours(const std::vector<std::string>& classes) {
  for (const std::string& name : classes) places_.emplace(name, places_.size());
}

std::string ClassColours::at(size_t place) {
  // Steps of about the golden angle take long to come back to a hue.
  constexpr size_t kStep = 137;
  return fmt::format("hsl({} 90% {}%)", (190 + place * kStep) % 360, place / 8 % 2 == 0 ? 60 : 76);
}

std::string ClassColours::of(Bytes name) const {
  const auto known = places_.find(name);
  return at(known != places_.end() ? known->second : std::hash<Bytes>()(name) % 360);
}

std::string ClassColours::of(const Label& label) const {
  // A colour that stands for a number, as in a panoptic mask, may be nearly black.
  constexpr uint32_t kLightBits = 0xC0C0C0;
  if (!label.colour) return of(label.name);
  return (*label.colour & kLightBits) != 0 ? fmt::format("#{:06x}", *label.colour)
                                           : at(*label.colour + (*label.colour >> 8) + (*label.colour >> 16));
}

}  // namespace dsverify::report
