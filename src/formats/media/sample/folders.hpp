// What the names of folders say about the samples in them.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "core/base/bytes.hpp"

namespace dsverify::sample {

// "train", "val" or "test", from the first name in the path that has such a word. Otherwise empty.
// A class can be called "train" too, so the folders in `classes` are passed over.
Bytes split_of(Bytes path, const std::set<std::string, std::less<>>& classes = {});

// Its runs of letters, in lower case.
std::vector<std::string> words_of(Bytes name);

// What a word in the name of a folder, a database or a tree says that it has of each sample.
enum class Side { kNone, kInputs, kTargets };
Side side_named(Bytes name);

// Each class folder with its number of images, as torchvision's ImageFolder would see them when
// given the dataset's folder or a split's. `images` says how many lie directly in each folder, and
// `empty` are the folders with no file in them.
std::map<std::string, uint64_t> class_folders(const std::map<std::string, uint64_t>& images,
                                              const std::vector<std::string>& empty);

}  // namespace dsverify::sample
