// One database, from its survey to its verdict.
#pragma once

#include "manifest/writer.hpp"
#include "verify/damage.hpp"
#include "verify/inventory.hpp"
#include "verify/sweep.hpp"

namespace dsverify::verify {

// Call survey(), then one of the three methods that conclude. In between, the file is closed: a
// dataset can have more databases than a process has descriptors.
class Database {
 public:
  Database(Operation& operation, const Item& item);

  // Reads the metas, and the free tree if the file is short.
  void survey();
  // Whether the verdict is sure to be "damaged", whatever the rest of the file holds.
  bool survey_found_errors() const;
  const std::string& path() const { return summary_.path; }
  const std::string& metas() const { return head_.raw; }
  // Whether it is a database at all. If not, it can be described as a plain file.
  bool recognised() const { return head_.state >= lmdb::Head::State::kOpaque; }

  void conclude_from_survey();
  void check(const CheckOptions& options);
  // Checks it on its own and returns its manifest entry. Without a writer, only what the dataset id needs.
  manifest::Entry describe(manifest::Writer* writer);

 private:
  // One serial pass over a walk's records. Several run side by side.
  using Pass = std::function<void(const lmdb::Walk&)>;

  // database_survey.cpp
  void survey_head(const io::File& file);
  void survey_length(const io::File& file);
  void compare_head();
  bool same_commit() const;
  bool same_meta() const;
  void conclude(const std::function<void(const io::File&)>& examine);
  bool still_being_written(const io::File& file) const;
  void annotate();
  void draw_map(uint64_t file_size);
  void excuse_as_source(bool (*applies)(Cause));

  // database.cpp
  void check_pages_only(const io::File& file, const CheckOptions& options);
  void check_against_manifest(const io::File& file, const CheckOptions& options);
  void compare_what_differs(const io::File& file, FileFindings& findings) const;
  void walk_and_compare(const io::File& file, const CheckOptions& options,
                        std::span<const hash::ExtentDigest> expected);
  void explain_difference(const lmdb::Walk& walk);
  void walk_alone(const io::File& file, container::WalkPlan plan, std::vector<Pass> if_sound = {});
  void skip_what_matches(container::WalkPlan& plan) const;
  void confine(container::WalkPlan& plan) const;
  void finish_walk(const io::File& file, const lmdb::Walk& walk);

  Operation& operation_;
  Item item_;
  const manifest::Database* expected_;
  FileFindings findings_;
  lmdb::Head head_;
  std::optional<io::Stamp> stamp_;  // as surveyed; null if it could not be opened
  std::vector<bool> ours_;          // for each extent, whether this shard or sample has it
  std::optional<ExtentMap> extents_;
  bool walked_ = false;
  DatabaseSummary summary_;
};

}  // namespace dsverify::verify
