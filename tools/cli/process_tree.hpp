// The processes that a job consists of.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <vector>

namespace dsverify::cli {

struct Descendant {
  bool catches(int signal) const { return (caught_signals >> (signal - 1) & 1) != 0; }

  pid_t process = 0;
  pid_t group = 0;
  uint64_t caught_signals = 0;
};

// Those below this process that have not ended, at any depth and in any session.
std::vector<Descendant> living_descendants();

}  // namespace dsverify::cli
