#pragma once

#include "dsverify/gallery.hpp"
#include "integrity/dataset/run.hpp"

namespace dsverify::profile {

// A second, short look at a listed dataset: the samples that its report names, and some from all over it.
Gallery pick_gallery(Run& run, const Report& report);

}  // namespace dsverify::profile
