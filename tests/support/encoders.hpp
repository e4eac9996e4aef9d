// libjpeg and libpng, set up to write into a string.
#pragma once

#include <png.h>

#include <cstdio>
#include <functional>
#include <string>

// It needs <cstdio> first.
#include <jpeglib.h>

namespace dsverify::test {

// `write` sets the parameters, starts the compression and writes the rows.
std::string written_by_libjpeg(const std::function<void(jpeg_compress_struct&)>& write);
// `write` does all that comes before the last chunk.
std::string written_by_libpng(const std::function<void(png_structp, png_infop)>& write);

}  // namespace dsverify::test
