// The databases that repair may not write to.
#pragma once

#include <string>

#include "core/hash/batch.hpp"
#include "core/io/source.hpp"
#include "formats/container/lmdb/head.hpp"

namespace dsverify::lmdb {

// Whether a process holds the database's lock, or has it mapped as far as this user can see.
bool is_open(const std::string& path);

// Whether it has other commits than the manifest's, or the same in a sound new layout.
bool is_other_data(const io::Source& file, const Header& listed, const hash::Kernel& kernel);

}  // namespace dsverify::lmdb
