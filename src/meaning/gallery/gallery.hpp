#pragma once

#include "dsverify/report.hpp"
#include "meaning/gallery/browsing.hpp"

namespace dsverify::gallery {

// A second, short look at a dataset: the samples that its report names, and some from all over it.
Gallery make(const Browsing& browsing, const Report& report);

}  // namespace dsverify::gallery
