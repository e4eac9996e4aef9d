// Darknet's own files. Its labels are YOLO's, so that convention reads them.
#pragma once

#include "meaning/conventions/darknet/network.hpp"
#include "meaning/model/convention.hpp"

namespace dsverify::conventions::darknet {

// A .data file chooses the lists of images, and says how many classes there are.
std::optional<model::Annotations> read_data_file(const model::Input& input);
ptrdiff_t count_data_files(model::Items& items);
// Null unless it is the cfg of a detector, or what a failed copy has left of one.
std::optional<model::Annotations> read_cfg(const model::Input& input);

// What is wrong with a network by itself, and how many classes it predicts.
model::Annotations annotations_of(const Network& network);
// Of the cfg that --model names. Throws UsageError.
Network load_network(const std::string& path);

}  // namespace dsverify::conventions::darknet
