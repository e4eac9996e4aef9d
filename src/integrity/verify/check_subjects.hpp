#pragma once

#include "integrity/verify/judge.hpp"
#include "integrity/verify/stop_policy.hpp"

namespace dsverify::verify {

// Gives each subject the strategy that suits it. Under --quick, and once `stop` says so, a subject is
// judged by its survey alone.
Covered check_subjects(Run& run, std::span<Subject> subjects, Judge& judge, const CheckOptions& options,
                       StopPolicy& stop);

}  // namespace dsverify::verify
