#include "core/io/descriptor.hpp"

namespace dsverify::io {

Descriptor::Transfer Descriptor::read_at(uint64_t offset, std::span<char> out, size_t needed) const {
  size_t done = 0;
  while (done < needed) {
    const ssize_t got = ::pread(fd_, out.data() + done, out.size() - done, static_cast<off_t>(offset + done));
    if (got == 0) break;
    if (got > 0) {
      done += static_cast<size_t>(got);
    } else if (errno != EINTR) {
      return {done, errno};
    }
  }
  return {done, 0};
}

bool Descriptor::write_at(uint64_t offset, Bytes bytes) const {
  while (!bytes.empty()) {
    const ssize_t put = ::pwrite(fd_, bytes.data(), bytes.size(), static_cast<off_t>(offset));
    if (put < 0 && errno == EINTR) continue;
    if (put < 0) return false;
    bytes.remove_prefix(static_cast<size_t>(put));
    offset += static_cast<uint64_t>(put);
  }
  return true;
}

}  // namespace dsverify::io
