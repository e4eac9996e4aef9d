// What the words in the names of files, folders and columns say of their roles.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "meaning/annotation/annotations.hpp"

namespace dsverify::annotation {

// Its runs of letters and of digits, in lower case.
std::vector<std::string> words_of(Bytes name);
// Without an image's extension. Any other is kept.
Bytes image_stem(Bytes name);

// "train", "val" or "test", if the name speaks of just one. Otherwise empty.
Bytes sole_split(Bytes name);
// For a table or a list: whether its name says that a loader reads it.
Trust trust_in_name(Bytes name);

// Whether its name says that it tells of images, as predictions.csv does, and does not ask for them.
bool names_a_report(Bytes name);

enum class PartnerKind {
  kClassMask,  // its values are class indices
  kOtherMask,  // they are colours, instances or raw ids
  kScaled,     // the same picture at another resolution
};

// For a column, or the part of a member's name after its stem.
bool names_a_mask(Bytes name);
// For a file whose own name says that it is a mask, such as 001_mask.png.
bool ends_in_mask_word(Bytes name);
// For a mask, by every word on its path.
PartnerKind kind_of_mask(Bytes path);

struct PartnerFolders {
  std::string images;
  std::string partners;
  bool scaled = false;
};
// Those that lie side by side under names such as images/ and masks/. `folders` need not include their
// parents.
std::vector<PartnerFolders> find_partner_folders(const std::vector<std::string>& folders);

// A file's stem, divided into what it shares with its partner and what says which of them it is.
struct PartnerStem {
  static PartnerStem of(Bytes name);

  std::string shared;
  std::string role;
};

}  // namespace dsverify::annotation
