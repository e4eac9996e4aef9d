// Each option is the command's flag of the same name: see docs/commands.md.
#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "dsverify/changes.hpp"
#include "dsverify/finding.hpp"
#include "dsverify/gpu.hpp"
#include "dsverify/monitor.hpp"

namespace dsverify {

// Each side that is not given may be any.
struct WantedShape {
  std::optional<uint64_t> channels{};
  std::optional<uint64_t> height{};
  std::optional<uint64_t> width{};
};

struct Options {
  unsigned threads = 0;  // zero: the CPUs that affinity and cgroup allow
  bool strict = false;
  bool direct = false;
  bool decode = false;
  std::optional<uint64_t> classes{};  // implies decode
  std::vector<std::string> ignore{};
  std::string tmp_dir{};        // empty: $TMPDIR, or /tmp
  std::string sha256_kernel{};  // empty: $DSVERIFY_SHA256, or the fastest
  Monitor* monitor = nullptr;
  // Told of each cut database as soon as it is seen. The report has the last word.
  std::function<void(const Finding&)> on_truncation{};
  // Given every record and file with an error, in order, just before the operation returns.
  std::function<void(const BadItem&)> on_bad_item{};

  std::optional<WantedShape> shape{};  // implies decode
  bool no_leaks = false;               // implies decode
  // Given the path of each file or folder of the dataset that may be a link, just before the operation
  // returns.
  std::function<void(const std::string&)> on_link{};
  std::string description{};  // empty: the dataset's dsverify.yaml, if it has one. It implies decode.

  // Given the path of each file that the dataset was listed with, just before the operation returns.
  std::function<void(std::string_view path)> on_file{};

  bool decodes() const { return decode || classes || shape || no_leaks || !description.empty(); }
};

struct ManifestOptions : Options {
  std::string output{};  // empty: where check looks for it
  bool overwrite = false;
  std::vector<std::string> exclude{};
  std::string sign{};  // the path of an SSH key
  bool update = false;
  // Under `update`, given every change, in order of path and key.
  std::function<void(const Change&)> on_change{};
  std::vector<std::string> include{};
};

enum class Hash { kSha256, kXxh3 };

struct Shard {
  uint64_t index = 0;
  uint64_t count = 1;
};

struct CheckOptions : Options {
  std::string manifest{};  // empty: the nearest that lists each path
  bool no_manifest = false;
  bool quick = false;
  bool records = false;
  bool fail_fast = false;
  Hash hash = Hash::kSha256;
  std::string expect_id{};
  std::vector<std::string> only{};
  std::optional<double> sample{};  // in percent
  std::optional<uint64_t> seed{};  // none: a new one, which the report gives
  std::optional<Shard> shard{};
  bool cached = false;
  std::chrono::duration<double> max_age = std::chrono::days(7);
  bool gpu = false;  // implies decode
  int device = 0;
  MemoryOptions memory{};  // needs gpu
  std::string expect_manifest{};
  std::string signers{};  // the path of a file of allowed signers
  bool discard = false;   // of stage()
  // If set, the files for which it holds are no part of the dataset.
  std::function<bool(std::string_view path)> passes_over{};
  bool profiles = false;  // for make_gallery(), if every sample is decoded
};

struct RepairOptions : Options {
  std::vector<std::string> from{};
  std::string manifest{};
  bool dry_run = false;
  bool discard = false;
};

struct SyncOptions : Options {
  std::string manifest{};  // empty: the source's own
  bool dry_run = false;
  std::string expect_id{};
  std::string expect_manifest{};
  std::string signers{};
  bool discard = false;
};

struct UndoOptions : Options {
  bool dry_run = false;
  bool discard = false;
};

struct SalvageOptions : Options {
  std::string output{};
  std::string manifest{};
  bool no_manifest = false;
  bool keep_keys = false;
};

struct CleanOptions : Options {
  std::string quarantine{};
  bool dry_run = false;
  std::string sign{};
};

struct InspectOptions : Options {
  MemoryOptions memory{};
};

struct DescribeOptions : Options {
  bool write = false;
};

struct DiffOptions : Options {
  // Given every change, in order of path and key.
  std::function<void(const Change&)> on_change{};
};

struct ListOptions {
  bool records = false;
};

}  // namespace dsverify
