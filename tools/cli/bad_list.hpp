#pragma once

#include <fstream>
#include <string>
#include <vector>

#include "dsverify/finding.hpp"

namespace dsverify::cli {

// The file that --list-bad names. It is created only after the check, so that one inside the
// dataset is not found by it.
class BadList {
 public:
  // Throws UsageError if the file could not be written, or is one of the `inputs` or data inside them.
  BadList(std::string path, const std::vector<std::string>& inputs);

  void add(const BadItem& item);
  // Whether all was written.
  bool close();

 private:
  std::ofstream& stream();

  std::string path_;
  std::ofstream stream_;
};

}  // namespace dsverify::cli
