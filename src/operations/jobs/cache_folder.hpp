// Where dsverify keeps what it remembers between runs. All of it can be deleted at any time.
#pragma once

#include <filesystem>

#include "integrity/dataset/dataset.hpp"

namespace dsverify::jobs {

// Empty if there is none, or if it lies inside the dataset. It need not exist yet.
std::filesystem::path cache_folder_for(const Dataset& dataset);

// The file for `key` in that folder, or nothing.
std::string entry_path(const std::filesystem::path& folder, Bytes key, Bytes suffix);

// Null if it is absent, or not whole.
std::optional<std::string> read_entry(const std::string& path);
// A failure is passed over, since it only costs time later. It also removes entries that are long unused.
void write_entry(const std::string& path, Bytes body);

// For a listed dataset: whether each of its file systems keeps a ctime. Without one, a file can be changed
// and given its old times.
bool has_change_times(const Dataset& dataset);

// Two writes in one tick of a file system's clock leave the same times. Once the tick is over, a change
// shows.
std::chrono::nanoseconds tick_of(const io::Stamp& stamp);

}  // namespace dsverify::jobs
