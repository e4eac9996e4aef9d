// The folders that torchvision's ImageFolder would take for classes.
#pragma once

#include <map>

#include "meaning/model/items.hpp"

namespace dsverify::infer {

// Each with its number of images at any depth, as a loader would see them when given the dataset's folder or
// a split's. Only the images of folders that `count` are looked at.
std::map<Bytes, uint64_t> class_folders(model::Items& items,
                                        const std::function<bool(const model::Folder&)>& counts);

// The folders of images whose names have a split among other words, as train_real and train_station do. There
// are none if a plain split lies beside them, or if two have the same other words.
std::vector<const model::Folder*> splits_that_may_be_classes(
    const std::vector<const model::Folder*>& siblings);

}  // namespace dsverify::infer
