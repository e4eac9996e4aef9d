// gzip is the usual filter, and libhdf5's is slow and cannot be replaced. So its chunks are tried here first.
#pragma once

#include <hdf5.h>

#include <cstdint>

namespace dsverify::hdf5 {

// Whether an array with these settings has no other filter that could fail.
bool has_only_gzip(hid_t settings);

// Whether the chunk at `start` is stored, and unpacks to just `size` bytes. If not, libhdf5 has to judge it.
bool is_sound_gzip(hid_t array, const hsize_t* start, uint64_t size);

}  // namespace dsverify::hdf5
