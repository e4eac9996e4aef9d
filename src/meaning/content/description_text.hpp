#pragma once

#include "meaning/content/structure.hpp"

namespace dsverify::content {

// As `describe` prints it. It adds to the evidence of each guess, so it is called once.
std::string description_text(Structure& structure);

}  // namespace dsverify::content
