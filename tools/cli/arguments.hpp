#pragma once

#include <iosfwd>
#include <string>
#include <variant>
#include <vector>

#include "dsverify/options.hpp"

namespace dsverify::cli {

enum class Command {
  kManifest,
  kCheck,
  kList,
  kInspect,
  kDescribe,
  kMerge,
  kRepair,
  kSync,
  kUndo,
  kSalvage,
  kDiff,
  kClean,
  kRun
};

struct Arguments {
  Command command = Command::kCheck;
  std::vector<std::string> datasets;
  std::vector<std::string> sources;  // of `sync` and `run`: none, or one for each dataset
  std::vector<std::string> job;      // what follows "--" in `run`
  ManifestOptions manifest;
  CheckOptions check;
  ListOptions list;
  InspectOptions inspect;
  DescribeOptions describe;
  RepairOptions repair;
  SyncOptions sync;
  UndoOptions undo;
  SalvageOptions salvage;
  DiffOptions diff;
  CleanOptions clean;
  // None, one for all the datasets, or one for each.
  std::vector<std::string> expected_ids;
  std::vector<std::string> expected_manifests;
  bool json = false;
  bool quiet = false;
  bool no_cache = false;
  bool watch = false;
  std::chrono::duration<double> grace = std::chrono::seconds(20);
  std::string progress = "auto";
  std::string list_bad;
  std::string list_changes;
  std::string resend;
  std::string html;
};

// The arguments, or an exit code once help or a complaint has been printed. `words` lacks the program's name.
std::variant<Arguments, int> parse(std::vector<std::string> words, std::ostream& out, std::ostream& err);

constexpr int kDamagedExit = 1;
constexpr int kUsageExit = 2;
constexpr int kUnverifiedExit = 3;
// `run` adds this to them, so that its verdict cannot be taken for the job's.
constexpr int kRunExitBase = 120;

}  // namespace dsverify::cli
