// The two ways to read a row group. Both throw container::Malformed.
#pragma once

#include <memory>

#include "formats/container/parquet/footer.hpp"

namespace dsverify::parquet {

// Reads the wanted pages side by side. False if one fails its checksum.
bool check_pages(const io::Source& file, const Footer& footer, const Group& group,
                 const container::TableWalk& walk);

// Reads every column in step.
std::unique_ptr<container::RowReader> open_rows(const io::Source& file, const Footer& footer,
                                                const Group& group);

}  // namespace dsverify::parquet
