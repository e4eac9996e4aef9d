#pragma once

#include <unistd.h>

#include <cerrno>
#include <cstdint>
#include <span>
#include <string>
#include <system_error>
#include <utility>

#include "core/base/bytes.hpp"

namespace dsverify::io {

// A system call failed on `path`.
class Error : public std::system_error {
 public:
  enum class Access { kRead, kWrite, kSpill };

  Error(Access access, std::string path, int number = errno)
      : std::system_error(number, std::generic_category(), path), access_(access), path_(std::move(path)) {}

  Access access() const { return access_; }
  const std::string& path() const { return path_; }

 private:
  Access access_;
  std::string path_;
};

// Owns a file descriptor.
class Descriptor {
 public:
  explicit Descriptor(int fd = -1) : fd_(fd) {}
  Descriptor(Descriptor&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~Descriptor() {
    if (fd_ >= 0) ::close(fd_);
  }

  explicit operator bool() const { return fd_ >= 0; }
  int get() const { return fd_; }

  struct Transfer {
    size_t size = 0;
    int error = 0;  // zero with a short size: the file ended
  };
  // Carries on after short reads, until at least `needed` bytes of `out` are filled.
  Transfer read_at(uint64_t offset, std::span<char> out, size_t needed) const;
  // False, with errno set, unless all was written.
  [[nodiscard]] bool write_at(uint64_t offset, Bytes bytes) const;

 private:
  int fd_;
};

}  // namespace dsverify::io
