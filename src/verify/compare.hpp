// Merges a database's records against the manifest's. Both come in the same order, so memory does
// not grow with their number.
#pragma once

#include "manifest/reader.hpp"
#include "verify/damage.hpp"

namespace dsverify::verify {

// Blames each record that differs, on the damage that explains it if there is any. Throws manifest::Damaged.
void compare_records(const lmdb::Walk& walk, const manifest::Reader& reader,
                     const manifest::Database& expected, const Damage& damage, FileFindings& findings);

// For a database of which nothing can be read.
void blame_all_records(const manifest::Reader& reader, const manifest::Database& expected, Cause cause,
                       FileFindings& findings);

}  // namespace dsverify::verify
