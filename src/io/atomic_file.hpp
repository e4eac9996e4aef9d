#pragma once

#include <string>

#include "io/descriptor.hpp"

namespace dsverify::io {

// A file that appears at its path whole and synced, or not at all. Every method throws Error.
class AtomicFile {
 public:
  // Marks the name that the file has on its way to its path.
  static constexpr Bytes kPartialMark = ".dsverify-partial-";

  explicit AtomicFile(std::string path);
  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;
  ~AtomicFile();

  uint64_t size() const { return size_; }
  void append(Bytes bytes);
  void overwrite(uint64_t offset, Bytes bytes);
  // Replaces whatever is at the path.
  void commit();
  // The same, for a caller that syncs the file system later.
  void commit_unsynced();

 private:
  std::string path_;
  std::string folder_;
  std::string partial_path_;
  bool named_ = false;
  Descriptor descriptor_;
  uint64_t size_ = 0;
  uint64_t on_its_way_ = 0;  // to the disk
};

}  // namespace dsverify::io
