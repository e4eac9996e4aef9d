#pragma once

#include <cstdlib>
#include <filesystem>
#include <string>

#include "core/io/descriptor.hpp"

namespace dsverify::io {

// A private folder in `tmp_dir`, which goes with all that is in it. Throws Error.
class ScratchFolder {
 public:
  explicit ScratchFolder(const std::string& tmp_dir)
      : path_(std::filesystem::absolute(tmp_dir) / "dsverify-XXXXXX") {
    if (::mkdtemp(path_.data()) == nullptr) throw Error(Error::Access::kSpill, tmp_dir);
  }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  const std::string& path() const { return path_; }
  std::string file(const std::string& name) const { return path_ + "/" + name; }

 private:
  std::string path_;
};

}  // namespace dsverify::io
