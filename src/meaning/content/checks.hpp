// The checks that hold a dataset to its description, once its samples have been loaded.
#pragma once

#include <bitset>

#include "meaning/content/reporter.hpp"

namespace dsverify::content {

// Holds the folders that {class} matches to the classes, and each split's to the others'. Says whether there
// are any.
bool check_class_folders(const Checking& checking);
// An error for each of the names that the description's list of classes lacks, if it has any of them.
void check_class_names(const Checking& checking, Bytes place, const std::map<std::string, uint64_t>& names);

// `has_class_folders` says that the labels of whole images have been counted already.
void check_documents(const Checking& checking, bool has_class_folders);

void check_selections(const Checking& checking);
// Whether it is a Darknet cfg that nothing reads, in a dataset that is set up only for other trainers.
bool is_idle_cfg(const Checking& checking, const Citation& citation);
// `classes_in_labels` is one more than the highest class in YOLO's files of labels.
void check_networks(const Checking& checking, uint64_t classes_in_labels);
// Warns of a trainer's cache that is older than its labels.
void check_label_caches(const Checking& checking);

// `values` are those that the masks of classes have.
void check_pairings(const Checking& checking, const std::bitset<256>& values);

}  // namespace dsverify::content
