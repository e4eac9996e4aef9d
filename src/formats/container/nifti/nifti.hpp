// NIfTI 1 and 2, plain or in gzip.
#pragma once

#include "formats/container/format.hpp"

namespace dsverify::nifti {

extern const container::Format kFormat;

}  // namespace dsverify::nifti
