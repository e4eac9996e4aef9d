// SHA-256 of many messages at once. One message is a chain of dependent steps; several side by
// side fill the CPU.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "core/hash/digest.hpp"

namespace dsverify::hash {

struct Job {
  Bytes message;
  Sha256* digest = nullptr;
};

struct Kernel {
  std::string_view name;
  // Fills in every job's digest. May reorder the jobs.
  void (*run)(std::span<Job> jobs);
};

// Those that this CPU can run, fastest first. The last is OpenSSL.
std::vector<Kernel> available_kernels();

// By name; "auto" and "" give the fastest. Throws std::invalid_argument.
Kernel choose_kernel(std::string_view name);

}  // namespace dsverify::hash
