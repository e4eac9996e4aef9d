// The .idx file beside a .rec file, each of whose lines has a record's key and offset.
#pragma once

#include <memory>
#include <optional>

#include "core/findings/remark.hpp"
#include "core/io/file.hpp"
#include "core/io/sorter.hpp"

namespace dsverify::recordio {

// Null if there is none.
std::unique_ptr<io::Source> open_index_of(const io::Source& records);

// Keys by offset.
using Index = io::Sorter<uint64_t, Bytes>;

// Returns what is wrong with the file by itself, if anything is.
Remark read_index(const io::Source& file, Index& index);

// The highest offset on its last few lines.
std::optional<uint64_t> last_offset_in(const io::Source& file);

}  // namespace dsverify::recordio
