#pragma once

#include <string>

#include "core/io/descriptor.hpp"

namespace dsverify::io {

// The name that a file has on its way to its path. What has that name is removed, unless it was renamed.
class Partial {
 public:
  static constexpr Bytes kMark = ".dsverify-partial-";

  // It has no extension, so that no loader takes it for a sample.
  static bool has_name(Bytes name) { return name.starts_with(kMark) && name.rfind('.') == 0; }
  // Whether it is one that a Partial has named. The others are kept for a command that is to carry on.
  static bool is_temporary(Bytes name);

  explicit Partial(const std::string& folder);
  Partial(const Partial&) = delete;
  Partial& operator=(const Partial&) = delete;
  ~Partial();

  const std::string& path() const { return path_; }
  // Replaces whatever is there. Throws Error.
  void rename_to(const std::string& path);

 private:
  std::string path_;
};

// Removes a partial file whose writer has died. A live one holds a lock on it.
void remove_if_abandoned(const std::string& partial);
// Only the temporary ones.
void remove_abandoned_partials(const std::string& folder);

// Gives a file the owner, group and permissions of `other`, as far as we may.
void take_over(const std::string& file, const std::string& other);
void set_owner(const std::string& file, uid_t owner, gid_t group);

// A file that appears at its path whole and synced, or not at all. Every method throws Error.
class AtomicFile {
 public:
  explicit AtomicFile(std::string path);

  const std::string& path() const { return path_; }
  uint64_t size() const { return size_; }
  void append(Bytes bytes);
  // Leaves a hole. Something has to be appended after it.
  void skip(uint64_t size) { size_ += size; }
  void overwrite(uint64_t offset, Bytes bytes);
  // Gives it the owner, group and permissions of the file that it is to replace, as far as we may.
  void take_over() const { take_over(path_); }
  void take_over(const std::string& other) const { io::take_over(temporary_name(), other); }
  // For a library that has to open it by name.
  std::string temporary_name() const;
  // To another path in the same file system.
  void redirect(std::string path) { path_ = std::move(path); }
  // Replaces whatever is at the path.
  void commit();
  // The same, for a caller that syncs the file system later.
  void commit_unsynced();

 private:
  std::string path_;
  std::string folder_;
  Partial partial_;
  bool named_ = false;
  Descriptor descriptor_;
  uint64_t size_ = 0;
  uint64_t on_its_way_ = 0;  // to the disk
};

}  // namespace dsverify::io
