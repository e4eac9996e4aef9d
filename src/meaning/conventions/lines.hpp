// What the conventions that are lines of text share.
#pragma once

#include "meaning/model/convention.hpp"

namespace dsverify::conventions {

// No URL is.
bool is_image_name(Bytes text);

// Where a line of `text` ends, with its line break.
uint64_t end_of_line(Bytes text, uint64_t offset);
// The rows are the lines that are not blank.
Splices lines_without(Bytes text, const model::Rows& rows);
Splices file_without_lines(const io::Source& file, const model::Rows& rows);
// CelebA and DeepFashion have a first line that counts the others.
void correct_count(Bytes text, const model::Rows& rows, Splices& splices);

}  // namespace dsverify::conventions
