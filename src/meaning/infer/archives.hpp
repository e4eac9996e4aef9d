// Tells an archive of files, which is read as a folder, from a shard of a WebDataset.
#pragma once

#include "meaning/model/items.hpp"

namespace dsverify::infer {

// By its members. One that `is_alone` has no family of archives that are numbered like it.
bool is_archive_of_files(const std::vector<std::string>& members, bool is_alone);

// Null for what is no item. In a shard, all but a sample's image is a field of that sample.
std::optional<model::Item::Kind> kind_of_member(Bytes path, bool is_in_archive_of_files);

}  // namespace dsverify::infer
