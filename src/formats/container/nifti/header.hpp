#pragma once

#include "formats/container/stream.hpp"

namespace dsverify::nifti {

struct Header {
  // Those of NIfTI 2. The first version has 348 bytes.
  static constexpr uint64_t kLongest = 540;

  // The length that its first field gives, in either byte order. Null if that is neither version's.
  static std::optional<uint64_t> length_in(Bytes start);
  // `start` has that length. Throws container::Malformed.
  static Header read(Bytes start);

  // The value of the voxel whose bytes start here, as a loader scales it. Only for real numbers.
  double value_at(const char* voxel) const;

  std::endian order = std::endian::little;
  std::array<uint64_t, 7> sides{};  // from the one that changes fastest; those that it lacks are 1
  char kind = 0;                    // 'u', 'i' or 'f' for real numbers, as in NumPy
  uint64_t voxel_size = 0;
  uint64_t data_offset = 0;
  uint64_t data_size = 0;
  double slope = 1;
  double intercept = 0;
};

}  // namespace dsverify::nifti
