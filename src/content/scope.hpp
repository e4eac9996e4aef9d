#pragma once

#include "io/path.hpp"
#include "verify/inventory.hpp"
#include "verify/portion.hpp"

namespace dsverify::content {

// How much of a dataset's contents a command judges.
struct Scope {
  bool unlisted_too = false;  // images that no manifest lists are decoded unasked
  bool quick = false;
  std::vector<std::string> only{};
  verify::Portion portion{};

  bool selects(Bytes path) const { return only.empty() || io::matches_any(only, path); }
};

}  // namespace dsverify::content
