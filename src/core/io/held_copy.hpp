#pragma once

#include <string>

#include "core/io/descriptor.hpp"

namespace dsverify::io {

// A nameless file in `tmp_dir`, which goes when it is closed. If `kept_path` is given, the file keeps a name,
// which the caller has to remove. Throws Error.
Descriptor open_scratch_file(const std::string& tmp_dir, std::string* kept_path = nullptr);

// Bytes that nobody else can change, and that can be read again though they came from a pipe. Beyond a
// few megabytes they are kept in `tmp_dir`. Its methods throw Error.
class HeldCopy {
 public:
  explicit HeldCopy(std::string tmp_dir) : tmp_dir_(std::move(tmp_dir)) {}

  void append(Bytes bytes);
  uint64_t size() const { return size_; }
  // What of the range lies within size(). Thread-safe.
  std::string read(uint64_t offset, uint64_t size) const;

 private:
  std::string tmp_dir_;
  std::string in_memory_;
  Descriptor scratch_;
  uint64_t size_ = 0;
};

}  // namespace dsverify::io
