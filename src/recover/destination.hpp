// The places that repair, sync and clean may write to.
#pragma once

#include "dataset/dataset.hpp"

namespace dsverify::recover {

// Where links take one of a dataset's paths, which need not exist.
struct Place {
  std::string on_disk;
  std::string in_dataset;  // the same path, if there is no link; empty if it is outside
};
Place place_of(const Dataset& dataset, Bytes path);

// Whether a folder on the way to it is a link.
bool lies_behind_link(const Dataset& dataset, Bytes path);

}  // namespace dsverify::recover
