// The frame around every operation: threads, timing, and failures turned into findings.
#pragma once

#include <functional>
#include <set>

#include "content/decoding.hpp"
#include "dataset/dataset.hpp"
#include "dsverify/dsverify.hpp"
#include "findings/file_findings.hpp"
#include "findings/findings.hpp"
#include "hash/batch.hpp"
#include "verify/portion.hpp"

namespace dsverify::verify {

enum class Phase { kSurvey, kSweep, kWalk, kLayout, kDecode, kGpu };

class Operation {
 public:
  // Locates the dataset and calls `body`. Throws UsageError and Cancelled.
  static Report run(const std::string& path, const Options& options,
                    const std::function<void(Operation&)>& body,
                    const std::function<Dataset(const std::string&)>& locate = Dataset::locate);

  // Thread-safe.
  void ran(Phase phase);
  std::vector<std::string> phases() const;
  // Tells the progress bar of reading to come.
  void plan(uint64_t bytes) { io.monitor.bytes_planned += bytes; }
  void limited_by(const std::string& reason);

 private:
  explicit Operation(const Options& given);

  Monitor own_monitor_;
  std::atomic<unsigned> phases_{0};

 public:
  const Options& options;
  unsigned threads;
  io::Context io;
  hash::Kernel kernel;
  Findings findings;
  Decoding decoding;
  Dataset dataset;
  Portion portion;
  Report report;
  std::optional<Report> recalled;  // from the cache, to stand in for `report`
};

}  // namespace dsverify::verify
