// WebDataset's convention: files that follow each other, and share a stem, are one sample.
#pragma once

#include <optional>

#include "core/base/bytes.hpp"
#include "core/findings/remark.hpp"

namespace dsverify::sample {

// Its path up to the first dot of its name. Null for what belongs to no sample: a name with no dot, a hidden
// one, and what lies under __name__.
std::optional<Bytes> stem_of_member(Bytes path);

// Such as d/._0.jpg, which macOS adds. WebDataset takes it for a sample with the stem "d/".
bool is_hidden_in_folder(Bytes path);

// What macOS adds to an archive for each file, under its name.
bool is_macos_metadata(Bytes path);
// The same, and what Finder and Explorer leave in a folder that has been looked at.
bool is_left_by_file_manager(Bytes path);

// A loader parses the .json member of a sample. One that stands alone may be JSON Lines, or have comments.
enum class JsonRules { kPythons, kOnlyWhole };
Remark fault_of_json_member(Bytes content, JsonRules rules);

bool is_label_member(Bytes path);
// A label, a caption or metadata.
bool is_text_member(Bytes path);
// Null unless the content is an integer.
std::optional<int64_t> read_label_member(Bytes content);

}  // namespace dsverify::sample
