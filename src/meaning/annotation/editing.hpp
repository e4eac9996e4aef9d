// Takes rows out of a file of annotations, and leaves every other byte as it is.
#pragma once

#include <set>

#include "core/base/splice.hpp"
#include "meaning/annotation/annotations.hpp"

namespace dsverify::annotation {

// As in Reference::row.
using Rows = std::set<uint32_t>;

// A COCO file loses the annotations of those images too. A first line that counts the others is corrected.
Splices splices_without(const io::Source& file, const Form& form, const Rows& rows);

// Each form's part of that.
Splices lines_without(Bytes text, const Rows& rows);
Splices csv_without(Bytes text, char delimiter, const Rows& rows);
Splices coco_without(const io::Source& file, const Rows& rows);

// Where a line of `text` ends, with its line break.
uint64_t end_of_line(Bytes text, uint64_t offset);

}  // namespace dsverify::annotation
