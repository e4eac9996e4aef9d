// Valid JPEGs and PNGs in every form that their libraries write.
#pragma once

#include <random>
#include <string>

namespace dsverify::test {

std::string random_jpeg(std::mt19937& random, unsigned longest_side);
std::string random_png(std::mt19937& random, unsigned longest_side);

}  // namespace dsverify::test
