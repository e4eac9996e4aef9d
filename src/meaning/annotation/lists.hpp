// Text files with an image on each line, and perhaps its label or its mask after it.
#pragma once

#include "meaning/annotation/annotations.hpp"

namespace dsverify::annotation {

// Enough for ten million images.
constexpr uint64_t kLargestList = kGiB;

// Null unless most lines start with an image's name.
std::optional<Annotations> read_list(const Input& input);

// No URL is.
bool is_image_name(Bytes text);

}  // namespace dsverify::annotation
