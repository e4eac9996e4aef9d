#pragma once

#include <fstream>
#include <string>
#include <string_view>
#include <vector>

namespace dsverify::cli {

// What a command reads.
struct Inputs {
  std::vector<std::string> datasets;
  std::string manifest;  // if the user has chosen one
};

// A file that a flag asks for. It is created only after the check, so that one inside the dataset is
// not found by it.
class OutputFile {
 public:
  // Throws UsageError if the file could not be written, or is data, a manifest or one of the `inputs`.
  // One that starts with `signature` is from an earlier run, and no data.
  OutputFile(std::string_view flag, std::string path, const Inputs& inputs, std::string_view signature);

  const std::string& path() const { return path_; }
  std::ofstream& stream();
  // Whether all was written.
  bool close();

 private:
  std::string path_;
  std::ofstream stream_;
};

}  // namespace dsverify::cli
