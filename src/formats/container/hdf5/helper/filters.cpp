#include "formats/container/hdf5/helper/filters.hpp"

#include <blosc.h>
#include <hdf5.h>
#include <lz4.h>
#include <zstd.h>

#include <algorithm>
#include <span>
#include <utility>

#include "formats/container/hdf5/lzf.hpp"

namespace dsverify::hdf5 {
namespace {

using Settings = std::span<const unsigned>;
using Room = std::span<char>;

// No chunk of HDF5 is larger.
constexpr uint64_t kLargestChunk = 4 * kGiB;

// libhdf5 gives a filter no context of ours.
uint64_t least_size = 0;

// Each filter says how much room it needs, and then how much of it it has filled. Zero means damage.
struct Lzf {
  // h5py may compress again what another filter has made a little longer.
  static uint64_t room_for(Bytes packed, Settings settings) {
    constexpr uint64_t kGreatestRatio = 88;
    return settings.size() > 2 && settings[2] != 0 ? uint64_t{settings[2]} * 4 + kKiB
                                                   : kGreatestRatio * packed.size();
  }

  static size_t unpack(Bytes packed, Room room) { return unpack_lzf(packed, room); }
};

struct Blosc {
  static uint64_t room_for(Bytes packed, Settings /*settings*/) {
    size_t size = 0;
    return blosc_cbuffer_validate(packed.data(), packed.size(), &size) == 0 ? size : 0;
  }
  static size_t unpack(Bytes packed, Room room) {
    return static_cast<size_t>(std::max(blosc_decompress_ctx(packed.data(), room.data(), room.size(), 1), 0));
  }
};

struct Zstd {
  static uint64_t room_for(Bytes packed, Settings /*settings*/) {
    return ZSTD_getFrameContentSize(packed.data(), packed.size());
  }
  static size_t unpack(Bytes packed, Room room) {
    return ZSTD_decompress(room.data(), room.size(), packed.data(), packed.size()) == room.size()
               ? room.size()
               : 0;
  }
};

// The whole size and that of a block come first. Each block follows its own length, and may be as it was.
struct Lz4 {
  static uint64_t room_for(Bytes packed, Settings /*settings*/) {
    return packed.size() >= 12 ? load<uint64_t>(packed, 0, std::endian::big) : 0;
  }
  static size_t unpack(Bytes packed, Room room) {
    const size_t block = std::min<size_t>(load<uint32_t>(packed, 8, std::endian::big), INT32_MAX);
    packed.remove_prefix(12);
    for (Room rest = room; !rest.empty();) {
      if (packed.size() < 4 || block == 0) return 0;
      const Bytes stored = packed.substr(4, load<uint32_t>(packed, 0, std::endian::big));
      const size_t size = std::min(block, rest.size());
      if (stored.size() == size) {
        stored.copy(rest.data(), size);
      } else if (LZ4_decompress_safe(stored.data(), rest.data(), static_cast<int>(stored.size()),
                                     static_cast<int>(size)) != static_cast<int>(size)) {
        return 0;
      }
      packed.remove_prefix(4 + stored.size());
      rest = rest.subspan(size);
    }
    return room.size();
  }
};

// libhdf5 hands over its buffer, and takes another in its place.
template <class Filter>
size_t undo(unsigned /*flags*/, size_t count, const unsigned* settings, size_t size, size_t* capacity,
            void** buffer) {
  const Bytes packed(static_cast<const char*>(*buffer), size);
  const uint64_t wanted = Filter::room_for(packed, {settings, count});
  void* room = wanted != 0 && wanted <= kLargestChunk ? H5allocate_memory(wanted, false) : nullptr;
  size_t filled = room != nullptr ? Filter::unpack(packed, {static_cast<char*>(room), wanted}) : 0;
  if (filled < least_size) filled = 0;
  H5free_memory(filled != 0 ? std::exchange(*buffer, room) : room);
  if (filled != 0) *capacity = wanted;
  return filled;
}

template <class Filter>
void register_filter(H5Z_filter_t number, const char* name) {
  const H5Z_class2_t filter{H5Z_CLASS_T_VERS, number, 0, 1, name, nullptr, nullptr, undo<Filter>};
  H5Zregister(&filter);
}

}  // namespace

void expect_chunks_of(uint64_t size) { least_size = size; }

void register_filters() {
  register_filter<Lzf>(32000, "lzf");
  register_filter<Blosc>(32001, "blosc");
  register_filter<Lz4>(32004, "lz4");
  register_filter<Zstd>(32015, "zstd");
}

}  // namespace dsverify::hdf5
