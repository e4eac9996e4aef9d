// What dsverify uses of Linux and glibc 2.17 does not declare, with x86-64's numbers. wheel.sh has every file
// include this first. A kernel that lacks one of them answers with an error, which the callers expect.
#pragma once
#pragma GCC system_header

#include <fcntl.h>
#include <sys/uio.h>
#include <unistd.h>

#define F_OFD_GETLK 36
#define F_OFD_SETLK 37
#define MFD_CLOEXEC 1U
#define RWF_NOWAIT 8
#define AT_STATX_FORCE_SYNC 0x2000
#define STATX_BASIC_STATS 0x7ffU

struct statx {
  alignas(8) char fields[256];
};

inline int memfd_create(const char* name, unsigned flags) { return static_cast<int>(syscall(319, name, flags)); }

inline ssize_t preadv2(int file, const iovec* parts, int count, off_t offset, int flags) {
  return syscall(327, file, parts, count, offset, 0L, flags);
}

inline int statx(int folder, const char* path, int flags, unsigned mask, struct statx* out) {
  return static_cast<int>(syscall(332, folder, path, flags, mask, out));
}
