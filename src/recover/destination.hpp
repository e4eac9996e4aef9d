// The places that repair may write to, and the databases that it may not.
#pragma once

#include "dataset/dataset.hpp"
#include "manifest/manifest.hpp"

namespace dsverify::recover {

// Where links take one of a dataset's paths, which need not exist.
struct Place {
  std::string on_disk;
  std::string in_dataset;  // the same path, if there is no link; empty if it is outside
};
Place place_of(const verify::Dataset& dataset, Bytes path);

// Whether a process holds the database's lock, or has it mapped as far as this user can see.
bool is_open(const std::string& path);

// Whether it has other commits than the manifest's, or the same in a sound new layout.
bool is_other_data(const io::File& file, const manifest::Database& expected, const hash::Kernel& kernel);

}  // namespace dsverify::recover
