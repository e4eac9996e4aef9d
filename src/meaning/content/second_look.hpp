// Loads some chosen samples again, by the same judges as the decode phase, so each is read as it was then.
#pragma once

#include "integrity/dataset/run.hpp"
#include "meaning/content/decoding.hpp"

namespace dsverify::content {

// Shows those that load to `on_sample`, from many threads. A member of a shard comes with the others of its
// sample. It reports nothing, and passes over what it cannot read.
void look_again(Run& run, DescriptionCheck* described, std::span<const Location> locations,
                const sample::Keep& keep,
                const std::function<void(const Location&, sample::Sample&)>& on_sample);

}  // namespace dsverify::content
