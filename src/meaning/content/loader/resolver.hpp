// Finds the samples that references mean. Their paths start wherever a trainer was run, often on another
// machine, so the one reading that meets the most of a split's references is taken for all of them.
#pragma once

#include "meaning/content/loader/catalogue.hpp"

namespace dsverify::content {

struct Resolution {
  struct Unmet {
    size_t reference;
    Location location;  // where it should be
    std::string path;   // the same, as the catalogue has it
  };

  // The references of one split.
  struct Group {
    Bytes split;
    size_t size = 0;
    size_t met = 0;              // also by what is outside the dataset, or excluded from it
    std::vector<Unmet> unmet{};  // empty if none is met
    Bytes found_in_split{};      // if they were found in the folder of another
  };

  std::vector<Catalogue::Entry*> targets;  // of each reference, or null
  std::vector<Group> groups;
};

// `path` is that of the annotations.
Resolution resolve(Catalogue& catalogue, const Dataset& dataset, Bytes path,
                   const annotation::ReferenceSet& set);

// Whether so few of some split's references are met that records might meet more.
bool is_poorly_met(const Resolution& resolution);

// By the name of a file of annotations, or else by its folders.
Bytes split_of_annotations(Bytes path);

}  // namespace dsverify::content
