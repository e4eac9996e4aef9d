#pragma once

#include <cstdint>

namespace dsverify::hdf5 {

// Teaches libhdf5 to undo LZF, which h5py brings, and the usual plugins: Blosc, LZ4 and zstd.
void register_filters();
// They refuse a chunk that unpacks to less, since libhdf5 would take whatever follows it in memory for the
// rest.
void expect_chunks_of(uint64_t size);

}  // namespace dsverify::hdf5
