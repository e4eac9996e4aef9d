// What every phase of a command is given.
#pragma once

#include "core/findings/findings.hpp"
#include "core/hash/batch.hpp"
#include "integrity/dataset/dataset.hpp"
#include "integrity/dataset/ledger.hpp"

namespace dsverify {

// The means to read and hash.
struct Runtime {
  unsigned threads;
  io::Context io;
  hash::Kernel kernel;

  // Tells the progress bar of reading to come.
  void plan(uint64_t bytes) const { io.monitor.bytes_planned += bytes; }
  void unplan(uint64_t bytes) const {
    io.monitor.bytes_planned -= std::min<uint64_t>(bytes, io.monitor.bytes_planned);
  }
};

struct Run {
  Runtime& runtime;
  Findings& findings;
  Dataset dataset{};
  Ledger ledger{};
};

}  // namespace dsverify
