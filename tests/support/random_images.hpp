// Valid images, in every form that their libraries write and a fast judge takes.
#pragma once

#include <random>
#include <string>

namespace dsverify::test {

std::string random_jpeg(std::mt19937& random, unsigned longest_side);
std::string random_png(std::mt19937& random, unsigned longest_side);
std::string random_tiff(std::mt19937& random, unsigned longest_side);
std::string random_webp(std::mt19937& random, unsigned longest_side);

}  // namespace dsverify::test
