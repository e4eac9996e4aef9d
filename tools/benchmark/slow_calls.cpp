// For LD_PRELOAD. Each call on a file takes 2 ms longer, as over a network.
#include <dlfcn.h>

#include <cerrno>
#include <cstdint>
#include <ctime>

namespace {

// None of the calls has more arguments, and each fits a register.
using Call = intptr_t(intptr_t, intptr_t, intptr_t, intptr_t, intptr_t);

void wait() {
  const int error = errno;
  const timespec delay{0, 2'000'000};
  nanosleep(&delay, nullptr);
  errno = error;
}

}  // namespace

#define SLOW_DOWN(name)                                                                         \
  extern "C" intptr_t slow_##name(intptr_t, intptr_t, intptr_t, intptr_t, intptr_t) asm(#name); \
  extern "C" intptr_t slow_##name(intptr_t a, intptr_t b, intptr_t c, intptr_t d, intptr_t e) { \
    static Call* const real = reinterpret_cast<Call*>(dlsym(RTLD_NEXT, #name));                 \
    wait();                                                                                     \
    return real(a, b, c, d, e);                                                                 \
  }

SLOW_DOWN(fstatat)
SLOW_DOWN(linkat)
SLOW_DOWN(lstat)
SLOW_DOWN(mkdir)
SLOW_DOWN(open)
SLOW_DOWN(openat)
SLOW_DOWN(opendir)
SLOW_DOWN(pread)
SLOW_DOWN(pwrite)
SLOW_DOWN(realpath)
SLOW_DOWN(rename)
SLOW_DOWN(stat)
SLOW_DOWN(statx)
