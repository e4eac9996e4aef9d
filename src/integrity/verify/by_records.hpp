// Holds a database to its manifest. Its bytes may differ, as long as its records do not. Each function
// throws manifest::Damaged and manifest::Unreadable.
#pragma once

#include "integrity/verify/exam.hpp"
#include "integrity/verify/stop_policy.hpp"

namespace dsverify::verify {

// For one of which nothing can be read.
Examined lose_all_records(Exam& exam);
// For one whose records cannot be read, here or at the source.
Examined compare_pages(Exam& exam, const CheckOptions& options, StopPolicy& stop);
Examined sweep_then_walk(Exam& exam, Judge& judge, const CheckOptions& options, StopPolicy& stop);
// Hashes every record, and the extents from the same reads.
Examined walk_and_compare(Exam& exam, Judge& judge, const CheckOptions& options);

}  // namespace dsverify::verify
