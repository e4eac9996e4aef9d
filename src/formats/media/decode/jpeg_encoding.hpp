#pragma once

#include <cstdint>
#include <string>

namespace dsverify::decode {

// With libjpeg's defaults: baseline, and 4:2:0.
std::string encode_jpeg(std::string rgb, uint64_t width, uint64_t height);

}  // namespace dsverify::decode
