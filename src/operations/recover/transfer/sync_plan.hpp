// What a sync has to do to make a dataset another version, or the same one again.
#pragma once

#include "operations/recover/journal/keeper.hpp"
#include "operations/recover/transfer/installed.hpp"
#include "operations/recover/transfer/need.hpp"

namespace dsverify::recover {

// It reads the listed dataset, reports what stands in the way, and changes nothing.
class SyncPlan {
 public:
  SyncPlan(Run& run, const Dataset& source, const Manifests& version, const Installed& installed,
           const std::vector<Target>& targets, bool discards, const Moves* fetched);

  bool is_same_version() const { return is_same_version_; }
  bool is_empty() const { return is_same_version_ && needs.empty() && new_folders.empty(); }
  uint64_t bytes_of_manifests() const;
  std::set<std::string> paths() const;
  Keeping keeping() const;
  // In the order in which they are taken. Those of the manifests come last, so that a dataset has the new
  // manifest only once it has the new files.
  std::vector<Step> steps() const;
  // Has the old files go first, and the new bytes written over what is left. It keeps nothing.
  void write_in_place();
  // Stages the manifests and the record of their origin. Throws io::Error.
  void stage_manifests() const;

  std::vector<Need> needs;
  std::vector<Step> removals;  // of the old version's files
  Moves moves;
  std::vector<std::string> new_folders;
  bool adds_directly = false;  // absent files are written after the steps, and not by them

 private:
  void plan_fetched(const std::vector<Target>& targets, const Moves& fetched);
  void plan_removals(const std::vector<Target>& targets);
  void compare_with_installed();
  void plan_moves(const std::vector<Step>& outgoing);
  void plan_old_folders();
  void plan_manifests();
  void require_free_paths() const;
  void require_replaceable_databases() const;
  bool is_following();

  Run& run_;
  const Dataset& source_;
  const Manifests& version_;
  const Installed& installed_;
  bool discards_;
  bool is_same_version_;
  bool is_following_ = false;             // the installed version exists elsewhere, or is the one that stays
  std::vector<Target> lacking_;           // those that the needs are for, if their files have been fetched
  std::set<std::string> as_listed_;       // the files whose displaced bytes are the installed version's
  std::vector<Step> locks_;               // of the databases that go
  std::vector<std::string> old_folders_;  // the innermost first
  std::vector<Step> leftovers_;           // in those
  std::vector<Step> old_manifests_;
  std::vector<Step> manifest_steps_;
};

}  // namespace dsverify::recover
