// WebDataset's convention: files that follow each other, and share a stem, are one sample.
#pragma once

#include <optional>

#include "base/bytes.hpp"

namespace dsverify::sample {

// Its path up to the first dot of its name. Null for what loaders skip: a name with no dot, a hidden one,
// and what lies under __name__.
std::optional<Bytes> stem_of_member(Bytes path);

bool is_label_member(Bytes path);
// Null unless the content is an integer.
std::optional<int64_t> read_label_member(Bytes content);

}  // namespace dsverify::sample
