#pragma once

#include "core/io/path.hpp"
#include "integrity/verify/earlier.hpp"
#include "integrity/verify/inventory.hpp"
#include "integrity/verify/portion.hpp"

namespace dsverify::content {

// How much of a dataset's contents a command judges.
struct Scope {
  bool unlisted_too = false;  // images that no manifest lists are decoded unasked
  bool quick = false;
  std::vector<std::string> only{};
  verify::Portion portion{};
  // In an update. The judge has a file read again if a change elsewhere can make it wrong.
  verify::Earlier* earlier = nullptr;

  bool is_whole() const { return portion.whole() && earlier == nullptr; }
  bool is_kept(const File& file) const { return earlier != nullptr && earlier->entry_of(file) != nullptr; }

  bool selects(Bytes path) const { return only.empty() || io::matches_any(only, path); }
};

}  // namespace dsverify::content
