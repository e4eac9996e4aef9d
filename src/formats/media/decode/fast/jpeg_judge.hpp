// Proves that libjpeg would find nothing wrong with a JPEG's scans, by following their codes and no more.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "formats/media/decode/route.hpp"

namespace dsverify::decode::fast {

// As a DHT segment has it.
struct HuffmanTable {
  Bytes counts;  // empty if there is no such table
  Bytes symbols;
};

// What libjpeg has read before the first scan.
struct JpegHeader {
  struct Component {
    unsigned id;
    unsigned across;  // its blocks in an MCU, the minimum coded unit that a scan repeats
    unsigned down;
  };

  unsigned width = 0;
  unsigned height = 0;
  bool progressive = false;
  unsigned restart_interval = 0;
  std::vector<Component> components{};
  std::array<HuffmanTable, 4> dc_tables{};
  std::array<HuffmanTable, 4> ac_tables{};
};

class DcTerms;

// `rest` starts at the first scan's marker. False says nothing: the file may just be unusual. Unless `terms`
// is null, it is given those of the sound scans.
bool has_sound_scans(JpegHeader header, Bytes rest, Route route, DcTerms* terms);

}  // namespace dsverify::decode::fast
