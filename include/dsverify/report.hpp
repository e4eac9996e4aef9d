#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "dsverify/changes.hpp"
#include "dsverify/finding.hpp"
#include "dsverify/gpu.hpp"
#include "dsverify/options.hpp"
#include "dsverify/profile.hpp"

namespace dsverify {

enum class Verdict { kOk, kDamaged, kUnverified };

// How many files, or records, ended in each state. Each ends in exactly one; docs/reports.md describes them.
struct States {
  uint64_t compared = 0;
  uint64_t decoded = 0;
  uint64_t walked = 0;
  uint64_t failed = 0;
  uint64_t ignored = 0;
  uint64_t unverified = 0;
  uint64_t unopened = 0;
  uint64_t excluded = 0;
  uint64_t left_out = 0;

  uint64_t total() const {
    return compared + decoded + walked + failed + ignored + unverified + unopened + excluded + left_out;
  }
  bool operator==(const States&) const = default;
};

// What a verdict rests on. docs/reports.md describes the fields.
struct Coverage {
  struct Sample {
    double percent = 0;
    uint64_t seed = 0;
  };

  bool manifest = false;
  bool complete = true;
  bool cached = false;
  std::vector<std::string> phases{};
  std::string hash{};  // empty if nothing was hashed
  std::vector<std::string> ignored{};
  uint64_t files = 0;
  uint64_t records = 0;
  uint64_t bytes_read = 0;
  uint64_t decoded = 0;
  uint64_t not_decoded = 0;
  // Why it is not complete: "quick", "only", "sample", "shard", "fail-fast" or "update".
  std::vector<std::string> limited_by{};
  std::optional<Sample> sample{};
  uint64_t unopened = 0;
  uint64_t excluded = 0;
  // Of check, inspect, manifest and merge, once they have listed the dataset.
  std::optional<States> file_states{};
  std::optional<States> record_states{};
  // How many files the manifest lists outside the dataset, if it was made of a folder above.
  uint64_t listed_elsewhere = 0;
  std::vector<std::string> annotations{};  // the conventions that were checked
  uint64_t videos = 0;                     // whose structure is sound; their frames are not decoded
};

struct DatabaseSummary {
  std::string path;
  std::optional<uint64_t> records;
  std::optional<uint32_t> page_size;
  std::optional<std::string> page_digest;  // the manifest's
};

// A file of records that is not a database, such as a tar shard.
struct ContainerSummary {
  std::string path;
  std::string format;
  std::optional<uint64_t> records;
};

struct ShardDetails;

// What merge() needs of a shard. The fingerprints are equal in shards that belong together.
struct ShardSummary {
  Shard part;
  std::string manifests;
  std::string options;
  std::string copy;
  bool decodes = false;
  std::shared_ptr<const ShardDetails> details{};
};

struct RepairSummary {
  bool dry_run = false;
  uint64_t files = 0;  // made whole, or that would be
  uint64_t bytes_written = 0;
  uint64_t bytes_found = 0;  // in the copies, to be written
};

// A dry run counts what it would do.
struct SyncSummary {
  std::string source;  // without its secrets
  bool dry_run = false;
  uint64_t files_written = 0;
  uint64_t files_moved = 0;
  uint64_t files_removed = 0;
  uint64_t bytes_fetched = 0;  // of the dataset, from the source
  uint64_t bytes_written = 0;  // these include what was found in other files of the dataset
};

// A dry run lists what it would do.
struct UndoSummary {
  bool dry_run = false;
  std::vector<std::string> restored{};
  std::vector<std::string> removed{};  // they were absent before the command that was undone
  uint64_t bytes_discarded = 0;
  uint64_t levels_left = 0;  // one for each command that can still be undone
};

struct CleanSummary {
  struct Step {
    std::string path;
    bool rewritten = false;   // or else taken out
    uint64_t entries = 0;     // the rows, members or records that a rewritten file loses
    std::string code{};       // of its own error, if it has one
    bool renumbered = false;  // keys of a database get other numbers
  };

  bool dry_run = false;
  std::string quarantine;
  std::string folder{};       // the one that paths start from
  std::vector<Step> steps{};  // that were done, or would be
};

struct Report {
  std::string dataset;  // as the caller named it
  Verdict verdict = Verdict::kOk;
  std::optional<std::string> dataset_id;        // the manifest's
  std::optional<std::string> manifest_written;  // its path
  std::optional<std::string> salvaged;          // the path of the new database
  bool own_manifest = false;  // it was held to the one that `manifest` writes by default, and to no other
  std::optional<RepairSummary> repair;
  Coverage coverage;
  std::vector<DatabaseSummary> databases;
  std::vector<Finding> findings;  // errors first
  std::optional<ShardSummary> shard;
  std::optional<Profile> profile;
  std::optional<MemoryPlan> memory;
  std::optional<GpuSummary> gpu;
  double seconds = 0;
  std::vector<ContainerSummary> containers{};
  std::optional<CleanSummary> clean{};
  std::string sample_flags{};              // --classes and --shape as a shell takes them, for advice
  std::optional<std::string> signed_by{};  // under --signers
  std::optional<Changes> changes{};        // of diff(), and of an update
  std::optional<SyncSummary> sync{};
  bool is_remote = false;  // the dataset is on another machine
  std::optional<UndoSummary> undo{};
  std::optional<std::string> description{};  // of describe(), as YAML
  // Of check(): what each usable manifest lists, as a digest, by the path that it describes. It is not in
  // JSON.
  std::map<std::string, std::string> versions{};
  std::vector<Leak> leaks{};  // the first few, of inspect() and under no_leaks. They are not in JSON either.
  std::optional<Profile> profile_for_page{};  // nor is this, which CheckOptions::profiles asks for

  // Null unless every sample has been profiled.
  const Profile* whole_profile() const {
    return profile ? &*profile : profile_for_page ? &*profile_for_page : nullptr;
  }
};

}  // namespace dsverify
