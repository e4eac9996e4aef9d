// HDF5, which MATLAB 7.3 and NetCDF 4 use too.
#pragma once

#include "formats/container/format.hpp"

namespace dsverify::hdf5 {

extern const container::Format kFormat;

}  // namespace dsverify::hdf5
