// A check goes by a manifest's digests of extents and records, and the dataset id by its digests of whole
// files. Only the data can prove that the two belong together.
#pragma once

#include <span>

#include "integrity/verify/subject.hpp"

namespace dsverify::verify {

// Reads each subject once more, and reports it if its digest is not the one in the id. Of a divided
// subject, that falls to the shard which has its start.
void recompute_digests(Run& run, std::span<const Subject> subjects);

}  // namespace dsverify::verify
