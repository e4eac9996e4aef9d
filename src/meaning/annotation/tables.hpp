// Tables with a column of image names, as CSV or as JSON Lines. Hugging Face's metadata.csv is one.
#pragma once

#include "meaning/annotation/annotations.hpp"

namespace dsverify::annotation {

// Both are null if no column names images.
std::optional<Annotations> read_csv(const Input& input);
std::optional<Annotations> read_json_lines(const Input& input);

}  // namespace dsverify::annotation
