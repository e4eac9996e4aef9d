#pragma once

#include "dsverify/gallery.hpp"

namespace dsverify::test {

// In words, such as "ant 8x6 at 1,2; 'a caption'".
std::string labels_of(const Thumbnail& thumbnail);

}  // namespace dsverify::test
