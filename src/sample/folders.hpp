// What the names in a path say about the sample in it.
#pragma once

#include "base/bytes.hpp"

namespace dsverify::sample {

// "train", "val" or "test", from the first name in the path that has such a word. Otherwise empty.
Bytes split_of(Bytes path);

// The nearest folder above an image that is not a split's, or called "images" or the like. Otherwise empty.
Bytes class_folder_of(Bytes image_path);

}  // namespace dsverify::sample
