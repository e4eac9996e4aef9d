// libtiff makes a guess where a tag that defines the pixels is damaged, and other readers make another.
#include <tiff.h>

#include <algorithm>
#include <map>

#include "formats/media/decode/decoders.hpp"

namespace dsverify::decode {
namespace {

constexpr auto kSingleValued =
    std::to_array<uint64_t>({TIFFTAG_IMAGEWIDTH, TIFFTAG_IMAGELENGTH, TIFFTAG_COMPRESSION,
                             TIFFTAG_PHOTOMETRIC, TIFFTAG_SAMPLESPERPIXEL, TIFFTAG_PLANARCONFIG,
                             TIFFTAG_FILLORDER, TIFFTAG_ROWSPERSTRIP, TIFFTAG_TILEWIDTH, TIFFTAG_TILELENGTH});
constexpr auto kManyValued =
    std::to_array<uint64_t>({TIFFTAG_BITSPERSAMPLE, TIFFTAG_STRIPOFFSETS, TIFFTAG_TILEOFFSETS,
                             TIFFTAG_COLORMAP, TIFFTAG_SAMPLEFORMAT, TIFFTAG_EXTRASAMPLES});

struct TagEntry {
  uint64_t type;
  uint64_t count;
  uint64_t first_short;  // its value, if it is one of that type
};

std::endian order_of(Bytes file) { return file[0] == 'I' ? std::endian::little : std::endian::big; }
bool is_big(Bytes file) { return load<uint16_t>(file, 2, order_of(file)) == TIFF_VERSION_BIG; }

// libtiff would also take bytes, which Pillow reads as text. Only a BigTIFF has numbers of 64 bits.
bool is_integer(uint64_t type, Bytes file) {
  return type == TIFF_SHORT || type == TIFF_LONG || type == TIFF_SSHORT || type == TIFF_SLONG ||
         (type == TIFF_LONG8 && is_big(file));
}

// Null if the directory runs past the end of the file.
std::optional<std::multimap<uint64_t, TagEntry>> read_first_directory(Bytes file) {
  const std::endian order = order_of(file);
  const bool big = is_big(file);
  const size_t word = big ? 8 : 4;
  const auto word_at = [&](size_t at) {
    return big ? load<uint64_t>(file, at, order) : load<uint32_t>(file, at, order);
  };
  if (file.size() < 4 * word || word_at(word) > file.size() - word) return std::nullopt;
  size_t at = word_at(word);
  uint64_t count = big ? word_at(at) : load<uint16_t>(file, at, order);
  std::multimap<uint64_t, TagEntry> entries;
  const size_t entry_size = 4 + 2 * word;
  for (at += big ? 8 : 2; count > 0; --count, at += entry_size) {
    if (at + entry_size > file.size()) return std::nullopt;
    entries.emplace(load<uint16_t>(file, at, order),
                    TagEntry{load<uint16_t>(file, at + 2, order), word_at(at + 4),
                             load<uint16_t>(file, at + 4 + word, order)});
  }
  return entries;
}

}  // namespace

const char* flaw_in_tiff_tags(Bytes content) {
  const auto entries = read_first_directory(content);
  if (!entries) return "it is cut short";
  for (const auto& [tag, entry] : *entries) {
    const bool single = std::ranges::count(kSingleValued, tag) != 0;
    if (!single && std::ranges::count(kManyValued, tag) == 0) continue;
    // Some writers repeat the compression for each channel, or list the extra samples though there are none.
    const bool miscounted = entry.count == 0 ? tag != TIFFTAG_EXTRASAMPLES
                                             : single && entry.count != 1 && tag != TIFFTAG_COMPRESSION;
    const bool given_twice = entry.first_short != entries->lower_bound(tag)->second.first_short;
    const bool is_no_order = tag == TIFFTAG_FILLORDER && entry.first_short > FILLORDER_LSB2MSB;
    if (!is_integer(entry.type, content) || miscounted || given_twice || is_no_order)
      return "a tag that defines its pixels is damaged";
  }
  const auto photometric = entries->find(TIFFTAG_PHOTOMETRIC);
  const unsigned model = photometric != entries->end() && photometric->second.type == TIFF_SHORT
                             ? static_cast<unsigned>(photometric->second.first_short)
                             : 0;
  if (model == PHOTOMETRIC_PALETTE && !entries->contains(TIFFTAG_COLORMAP)) return "its palette is missing";
  if (model == PHOTOMETRIC_RGB && !entries->contains(TIFFTAG_BITSPERSAMPLE))
    return "it does not say how large its samples are";
  return nullptr;
}

}  // namespace dsverify::decode
