#include "formats/container/zip/entry.hpp"

namespace dsverify::zip {

Entry Entry::read(Bytes fields) {
  return {.stored_size = load<uint32_t>(fields, 14),
          .size = load<uint32_t>(fields, 18),
          .crc = load<uint32_t>(fields, 10),
          .method = load<uint16_t>(fields, 4),
          .flags = load<uint8_t>(fields, 2)};
}

bool Entry::read_zip64(Bytes extra, uint64_t& offset) {
  constexpr uint16_t kZip64 = 1;
  while (extra.size() >= 4) {
    const auto id = load<uint16_t>(extra, 0);
    const auto length = load<uint16_t>(extra, 2);
    if (length > extra.size() - 4) return false;
    Bytes field = extra.substr(4, length);
    extra.remove_prefix(4 + field.size());
    for (uint64_t* value : {&size, &stored_size, &offset}) {
      if (id != kZip64 || *value != UINT32_MAX) continue;
      if (field.size() < sizeof *value) return false;
      *value = load<uint64_t>(field, 0);
      field.remove_prefix(sizeof *value);
    }
  }
  return true;
}

}  // namespace dsverify::zip
