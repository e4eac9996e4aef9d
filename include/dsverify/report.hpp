#pragma once

#include <optional>
#include <string>
#include <vector>

#include "dsverify/finding.hpp"
#include "dsverify/gpu.hpp"
#include "dsverify/profile.hpp"

namespace dsverify {

enum class Verdict { kOk, kDamaged, kUnverified };

// What a verdict rests on. docs/reports.md describes the fields.
struct Coverage {
  bool manifest = false;
  bool complete = true;
  bool cached = false;
  std::vector<std::string> phases;
  std::string hash;  // empty if nothing was hashed
  std::vector<std::string> ignored;
  uint64_t files = 0;
  uint64_t records = 0;
  uint64_t bytes_read = 0;
  uint64_t decoded = 0;
  uint64_t not_decoded = 0;
  // Why it is not complete: "quick", "only" or "fail-fast".
  std::vector<std::string> limited_by;
};

struct DatabaseSummary {
  std::string path;
  std::optional<uint64_t> records;
  std::optional<uint32_t> page_size;
  std::optional<std::string> page_digest;  // the manifest's
};

struct Report {
  std::string dataset;  // as the caller named it
  Verdict verdict = Verdict::kOk;
  std::optional<std::string> dataset_id;        // the manifest's
  std::optional<std::string> manifest_written;  // its path
  Coverage coverage;
  std::vector<DatabaseSummary> databases;
  std::vector<Finding> findings;  // errors first
  std::optional<Profile> profile;
  std::optional<MemoryPlan> memory;
  std::optional<GpuSummary> gpu;
  double seconds = 0;
};

}  // namespace dsverify
