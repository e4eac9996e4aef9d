// SSD's list of names and sizes, which its evaluation pairs with a database's records by their order.
#pragma once

#include "core/findings/file_findings.hpp"
#include "formats/container/walk.hpp"

namespace dsverify::conventions {

constexpr Bytes kEndOfNameSizes = "name_size.txt";

// `path` is the list's. Says whether it is of this database's images, and reports nothing otherwise.
bool check_name_sizes(Bytes path, Bytes text, const container::Walk& walk, FileFindings& findings);

}  // namespace dsverify::conventions
