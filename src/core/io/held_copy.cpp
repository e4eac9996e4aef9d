#include "core/io/held_copy.hpp"

#include <fcntl.h>

#include <algorithm>
#include <cstdlib>

namespace dsverify::io {

constexpr uint64_t kLargestInMemory = 16 * kMiB;

Descriptor open_scratch_file(const std::string& tmp_dir, std::string* kept_path) {
  std::string path = tmp_dir + "/dsverify-XXXXXX";
  const int fd = ::mkostemp(path.data(), O_CLOEXEC);
  if (fd < 0) throw Error(Error::Access::kSpill, tmp_dir);
  if (kept_path != nullptr) {
    *kept_path = path;
  } else {
    ::unlink(path.c_str());
  }
  return Descriptor(fd);
}

void HeldCopy::append(Bytes bytes) {
  in_memory_ += bytes;
  size_ += bytes.size();
  if (size_ <= kLargestInMemory) return;
  if (!scratch_) scratch_ = open_scratch_file(tmp_dir_);
  if (!scratch_.write_at(size_ - in_memory_.size(), in_memory_)) throw Error(Error::Access::kSpill, tmp_dir_);
  std::string().swap(in_memory_);
}

std::string HeldCopy::read(uint64_t offset, uint64_t size) const {
  offset = std::min(offset, size_);
  if (!scratch_) return in_memory_.substr(offset, size);
  std::string bytes(std::min(size, size_ - offset), '\0');
  const auto [got, error] = scratch_.read_at(offset, bytes, bytes.size());
  if (got < bytes.size()) throw Error(Error::Access::kSpill, tmp_dir_, error != 0 ? error : EIO);
  return bytes;
}

}  // namespace dsverify::io
