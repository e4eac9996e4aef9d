// What keeps clean from knowing that it may take members out of a tar archive.
#pragma once

#include "operations/recover/edit/items.hpp"

namespace dsverify::recover {

// Of a tar archive with these `members`, which is to lose the `bad` ones and others of their samples.
std::optional<Finding> doubt_about_archive(const std::string& path, std::vector<std::string> members,
                                           const Paths& bad, const Paths& going);

}  // namespace dsverify::recover
