// Files whose text no loader can read, and which may have been a dataset's annotations.
#pragma once

#include "meaning/model/convention.hpp"

namespace dsverify::conventions {

// As train.csv and annotations.json are, in a dataset that has images.
bool is_named_for_a_loader(const model::Input& input);

// For a file that is empty, zeros, an error page or UTF-16. It is an error if its name says that a loader
// reads it, if it names images, or if it is zeros, which no text is. Otherwise null.
std::optional<model::Annotations> as_unreadable(const model::Input& input);

}  // namespace dsverify::conventions
