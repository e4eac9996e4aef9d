// The places that repair may write to, and the databases that it may not.
#pragma once

#include <optional>

#include "manifest/manifest.hpp"
#include "verify/dataset.hpp"

namespace dsverify::recover {

// The real path of a dataset's file or folder, which need not exist. Null if a link leads it outside.
std::optional<std::string> place_of(const verify::Dataset& dataset, Bytes path);

// Whether a process holds the database's lock, or has it mapped as far as this user can see.
bool is_open(const std::string& path);

// Whether it has other commits than the manifest's, or the same in a sound new layout.
bool is_other_data(const io::File& file, const manifest::Database& expected, const hash::Kernel& kernel);

}  // namespace dsverify::recover
