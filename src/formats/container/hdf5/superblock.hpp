#pragma once

#include "formats/container/format.hpp"

namespace dsverify::hdf5 {

constexpr Bytes kSignature = "\x89HDF\r\n\x1A\n";

// Holds the file to the length that its superblock promises, and to having been closed.
container::Survey survey_superblock(const io::Source& file);

}  // namespace dsverify::hdf5
