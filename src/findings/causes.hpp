#pragma once

#include "dsverify/finding.hpp"

namespace dsverify {

// Before --ignore has had its say.
Severity severity_of(Cause cause);

std::optional<Cause> some_cause_of(std::string_view code);
// Whether some error or warning has this code. What could not be verified cannot be ignored.
bool can_be_ignored(std::string_view code);

}  // namespace dsverify
