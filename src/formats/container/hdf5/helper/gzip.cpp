#include "formats/container/hdf5/helper/gzip.hpp"

#include <string>

#include "core/flate/zlib_stream.hpp"

namespace dsverify::hdf5 {

bool has_only_gzip(hid_t settings) {
  const auto filter = [&](unsigned i) {
    return H5Pget_filter2(settings, i, nullptr, nullptr, nullptr, 0, nullptr, nullptr);
  };
  if (H5Pget_nfilters(settings) == 1) return filter(0) == H5Z_FILTER_DEFLATE;

  // The shuffle fails only without the size of a value.
  size_t count = 1;
  unsigned value_size = 0;
  return H5Pget_nfilters(settings) == 2 && filter(1) == H5Z_FILTER_DEFLATE &&
         H5Pget_filter2(settings, 0, nullptr, &count, &value_size, 0, nullptr, nullptr) ==
             H5Z_FILTER_SHUFFLE &&
         count == 1;
}

bool is_sound_gzip(hid_t array, const hsize_t* start, uint64_t size) {
  hsize_t stored = 0;
  if (H5Dget_chunk_storage_size(array, start, &stored) < 0 || stored == 0 || stored > 2 * size) return false;
  std::string packed(stored, '\0');
  uint32_t skipped_filters = 0;
  if (H5Dread_chunk(array, H5P_DEFAULT, start, &skipped_filters, packed.data()) < 0 || skipped_filters != 0)
    return false;

  uint64_t unpacked = 0;
  const auto count = [&](Bytes piece) {
    unpacked += piece.size();
    return unpacked <= size;
  };
  return flate::inflate_zlib_stream(packed, count) && unpacked == size;
}

}  // namespace dsverify::hdf5
