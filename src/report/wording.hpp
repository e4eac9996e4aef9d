#pragma once

#include <string>
#include <vector>

#include "dsverify/finding.hpp"

namespace dsverify::report {

// A finding in words, with users' bytes escaped.
struct Explanation {
  std::string headline;
  std::vector<std::string> details{};  // how many records, and which
  std::vector<std::string> advice{};   // what it means and what to do; alike for findings of one cause
};

// `dataset` is for suggested commands.
Explanation explain(const Finding& finding, std::string_view dataset);

}  // namespace dsverify::report
