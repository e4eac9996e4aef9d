#pragma once

#include <string>
#include <vector>

#include "dsverify/report.hpp"

namespace dsverify::report {

using Lines = std::vector<std::string>;

// A finding in words, with users' bytes escaped.
struct Explanation {
  std::string headline;
  Lines details{};  // how many records, and which
  Lines advice{};   // what it means and what to do; alike for findings of one cause
};

// The report is for suggested commands.
Explanation explain(const Finding& finding, const Report& report);

// One for each finding. Advice that the next one repeats is given once, there, and what is ignored gets none.
std::vector<Explanation> explain_all(const Report& report);

// " between bytes 1 and 2", or nothing.
std::string byte_range(const Finding& finding);
std::string name_of(const Example& example);
// The examples on one line, or each on its own if they come with reasons.
Lines list_examples(const Finding& finding);

}  // namespace dsverify::report
