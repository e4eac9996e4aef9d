// Chooses the reader of a file of annotations.
#pragma once

#include "core/io/listing.hpp"
#include "meaning/annotation/annotations.hpp"

namespace dsverify::annotation {

// By its name alone.
bool may_list_images(Bytes name);
// Null if it has nothing to do with images.
std::optional<Annotations> read_annotations(const Input& input, const io::Listing& listing);

}  // namespace dsverify::annotation
