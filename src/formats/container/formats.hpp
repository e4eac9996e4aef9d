// The table of formats.
#pragma once

#include <span>

#include "formats/container/format.hpp"
#include "formats/container/lmdb/names.hpp"
#include "formats/media/sample/impostor.hpp"

namespace dsverify::container {

// A folder stands for the database of this name in it, and lock files are no part of a dataset.
using lmdb::kDataFileName;
using lmdb::kLockFileName;
using lmdb::kLockSuffix;

std::span<const Format* const> formats();

// Null if this release does not know it.
const Format* format_named(Bytes name);

// By its name alone.
const Format* promised_format(Bytes path);
// How the name of a clip or a volume ends, such as ".nii.gz". Empty for any other.
Bytes sample_ending_of(Bytes path);
bool is_named_as_volume(Bytes path);
inline bool is_named_as_sample(Bytes path) {
  return sample::has_image_extension(path) || !sample_ending_of(path).empty();
}
// By its first bytes. No file that is shorter than this is worth opening for them.
constexpr uint64_t kShortestClaimed = 32;
const Format* claimed_format(const io::Source& file);

// By its first bytes, and otherwise by its name. A name also says what a compressed file should hold.
const Format* recognised_format(Bytes path, const io::Source& file);

inline bool is_database(const Format* format) {
  return format != nullptr && format->identity == Identity::kRecords;
}

}  // namespace dsverify::container
