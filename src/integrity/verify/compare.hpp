// Merges a container's records against the manifest's. Both come in the same order, so memory does
// not grow with their number.
#pragma once

#include "core/findings/file_findings.hpp"
#include "formats/container/walk.hpp"
#include "formats/manifest/reader.hpp"

namespace dsverify::verify {

// Blames each record that differs, on the damage that explains it if there is any. Throws manifest::Damaged.
void compare_records(const container::Walk& walk, const manifest::Reader& reader,
                     const manifest::Container& expected, const container::Damage& damage,
                     FileFindings& findings);

// For a container of which nothing can be read.
void blame_all_records(const manifest::Reader& reader, const manifest::Container& expected, Cause cause,
                       FileFindings& findings);

// For a walk whose keys are in doubt: blames the listed records whose values it has under no key.
void blame_absent_values(const container::Walk& walk, const manifest::Reader& reader,
                         const manifest::Container& expected, Cause cause, const std::string& tmp_dir,
                         FileFindings& findings);

}  // namespace dsverify::verify
