#pragma once

#include <filesystem>
#include <string>

#include "core/base/bytes.hpp"

namespace dsverify::test {

namespace fs = std::filesystem;

class TempDir {
 public:
  explicit TempDir(const fs::path& parent = fs::temp_directory_path());
  TempDir(const TempDir&) = delete;
  TempDir& operator=(const TempDir&) = delete;
  ~TempDir();

  const fs::path& path() const { return path_; }
  fs::path operator/(const fs::path& name) const { return path_ / name; }

 private:
  fs::path top_;
  fs::path path_;
};

// Has dsverify keep its cache in this folder, for as long as it exists.
class CacheIn {
 public:
  explicit CacheIn(const fs::path& folder) { move_to(folder); }
  CacheIn(const CacheIn&) = delete;
  CacheIn& operator=(const CacheIn&) = delete;
  ~CacheIn() { ::unsetenv(kVariable); }

  static void move_to(const fs::path& folder) { ::setenv(kVariable, folder.c_str(), 1); }

 private:
  static constexpr const char* kVariable = "DSVERIFY_CACHE_DIR";
};

// In the source tree.
fs::path source_file(const fs::path& name);

// The same bytes for the same seed, on any platform.
std::string noise(Bytes seed, size_t size);

std::string read_file(const fs::path& path);
// Creates its folders.
void write_file(const fs::path& path, Bytes content);
void overwrite(const fs::path& path, uint64_t offset, Bytes bytes);
void flip(const fs::path& path, uint64_t offset, unsigned bit = 0);

}  // namespace dsverify::test
