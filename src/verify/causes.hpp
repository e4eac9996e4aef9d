#pragma once

#include "dsverify/finding.hpp"

namespace dsverify::verify {

// Before --ignore has had its say.
Severity severity_of(Cause cause);

// Whether some error or warning has this code. What could not be verified cannot be ignored.
bool can_be_ignored(std::string_view code);

}  // namespace dsverify::verify
