// The files of a dataset that are not databases.
#pragma once

#include "manifest/writer.hpp"
#include "verify/inventory.hpp"

namespace dsverify::verify {

uint64_t total_size(const std::vector<Item>& items);

// Holds each to its manifest entry or checksum. One that has neither is read, to show that it can be,
// and decoded if it is an image.
void check_plain_files(Operation& operation, const Inventory& inventory, const CheckOptions& options);

// Their manifest entries. Without a writer, only what the dataset id needs.
std::vector<manifest::Entry> describe_plain_files(Operation& operation, const Inventory& inventory,
                                                  manifest::Writer* writer);

}  // namespace dsverify::verify
