// The ways in which some paths could be meant, and the rules that choose among them.
#pragma once

#include "meaning/model/description.hpp"

namespace dsverify::infer {

// A path is what remains after its first folders, below a folder of the dataset.
struct Reading {
  unsigned strip = 0;
  Bytes folder{};
  size_t met = 0;
  bool is_as_written = false;  // a folder that the paths name is there, with nothing dropped or added
  bool is_unlikely = false;    // it leads to another split, to masks in place of images, or to previews
};

// The paths of one split in one document.
struct ListedPaths {
  Bytes document;
  Bytes split;
  bool are_masks = false;
  std::vector<Bytes> names{};
};

// The likeliest comes first. How many paths a reading meets does not make it likelier, since a folder would
// otherwise be passed over for its twin as soon as it lost some files.
std::vector<Reading> readings_of(model::Items& items, const model::ItemReader& reader,
                                 const ListedPaths& paths);

size_t count_names(Bytes path);
std::string normal_path(const std::string& path);

}  // namespace dsverify::infer
