// The folders that torchvision's ImageFolder would take for classes.
#pragma once

#include <map>

#include "meaning/model/items.hpp"

namespace dsverify::infer {

// Each with its number of images at any depth, as a loader would see them when given the dataset's folder or
// a split's. Only the images of folders that `count` are looked at.
std::map<Bytes, uint64_t> class_folders(model::Items& items,
                                        const std::function<bool(const model::Folder&)>& counts);

}  // namespace dsverify::infer
