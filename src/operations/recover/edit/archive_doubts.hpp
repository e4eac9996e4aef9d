// What keeps clean from knowing that it may take members out of a shard of a WebDataset.
#pragma once

#include "meaning/infer/sequences.hpp"

namespace dsverify::recover {

// Of a shard with these `members`, which is to lose the `bad` ones and others of their samples.
std::optional<Finding> doubt_about_shard(const std::string& path, std::vector<std::string> members,
                                         const infer::Paths& bad, const infer::Paths& going);

}  // namespace dsverify::recover
