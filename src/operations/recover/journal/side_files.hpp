// The small files in which commands keep their own records, and the files that wait to be put in place.
#pragma once

#include "integrity/dataset/dataset.hpp"

namespace dsverify::recover {

// A record starts with `magic`, and ends with a checksum. These two throw io::Error.
void write_record(const std::string& path_on_disk, Bytes magic, Bytes body);
// Null if the file is absent, damaged or of another kind.
std::optional<std::string> read_record(const std::string& path_on_disk, Bytes magic);

// The endings of the dataset's side files that start with `start`.
std::vector<std::string> side_files_of(const Dataset& dataset, Bytes start);

// A path in the dataset. The same `contents` get the same name, so that a later run finds what was fetched.
std::string staged_name(const Dataset& dataset, Bytes contents);
// For what is quick to make again, and so is never taken over from an earlier run.
std::string scratch_name(const Dataset& dataset, Bytes contents);

// Only a writer that has no unfinished journal may call these. The second does the first too.
void remove_scratch_files(const Dataset& dataset);
void remove_staged_files(const Dataset& dataset);

}  // namespace dsverify::recover
