// How the rows that stay in a file of annotations could get other labels when some are cut.
#pragma once

#include "meaning/annotation/editing.hpp"

namespace dsverify::content {

// `path` is that of the annotations.
std::optional<Finding> doubt_about_cut(const std::string& path, const annotation::Annotations& annotations,
                                       const annotation::Rows& cut);

}  // namespace dsverify::content
