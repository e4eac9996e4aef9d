#pragma once

#include "dsverify/monitor.hpp"
#include "io/descriptor.hpp"

namespace dsverify::io {

// Makes the commands that write in one folder take turns, without leaving a file in it. The lock lasts as
// long as the descriptor. A folder that is absent or cannot be locked, as on NFS, goes without. Throws
// Cancelled.
Descriptor lock_folder(const std::string& path, const Monitor* monitor);

}  // namespace dsverify::io
