// Holds a file to the bytes that its manifest lists. If they differ, its records only serve to say where.
// Each function throws manifest::Damaged and manifest::Unreadable.
#pragma once

#include "integrity/verify/exam.hpp"
#include "integrity/verify/stop_policy.hpp"

namespace dsverify::verify {

Examined compare_bytes(Exam& exam, const CheckOptions& options, StopPolicy& stop);
// From the same reads. The container's own rules apply too, if its bytes match.
Examined compare_bytes_and_decode(Exam& exam, Judge& judge, const CheckOptions& options, StopPolicy& stop);

}  // namespace dsverify::verify
