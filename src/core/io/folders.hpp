// Each function throws Error.
#pragma once

#include <string>

#include "core/base/bytes.hpp"

namespace dsverify::io {

void make_folders(Bytes folder);
void sync_file_system(const std::string& folder);

}  // namespace dsverify::io
