// The words for each reason.
#pragma once

#include "core/findings/remark.hpp"

namespace dsverify::report {

std::string phrase(const Remark& remark);
// Turns the details of a finding and its examples from values into words. A report's findings have had this
// done to them.
void put_into_words(Finding& finding);

// Its `reason` in JSON.
std::string_view name_of(Reason reason);
// None for a name that this version does not know.
Reason reason_named(std::string_view name);

}  // namespace dsverify::report
