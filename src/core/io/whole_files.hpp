// Copies and compares files as they are. A link is taken as a link, and not followed.
#pragma once

#include <string>

namespace dsverify::io {

// The copy appears whole and synced, with the owner, permissions and times of the original. Throws Error.
void copy_file(const std::string& from, const std::string& to);

bool have_same_contents(const std::string& one, const std::string& other);

}  // namespace dsverify::io
