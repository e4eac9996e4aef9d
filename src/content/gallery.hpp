#pragma once

#include "dataset/run.hpp"
#include "dsverify/gallery.hpp"

namespace dsverify::content {

// A second, short look at a listed dataset: the samples that its report names, and some from all over it.
Gallery pick_gallery(Run& run, const Report& report);

}  // namespace dsverify::content
