// The folders that torchvision's ImageFolder would take for classes.
#pragma once

#include "meaning/content/loader/context.hpp"

namespace dsverify::content {

// Each with its number of images. A folder of partners is none.
std::map<std::string, uint64_t> class_folders_of(const io::Listing& listing);

// Holds them to --classes, and each split's to the others'. Says whether there are any.
bool check_class_folders(LoaderContext& context);

}  // namespace dsverify::content
