// The part of a walk that is the same in every format: values are hashed, visited and sorted by key, and
// extents are hashed from the same reads.
#pragma once

#include <atomic>

#include "core/io/source.hpp"
#include "formats/container/walk.hpp"

namespace dsverify::container {

// What the tasks of one walk share. Thread-safe, as long as no two tasks have one extent.
class Pass {
 public:
  Pass(const io::Source& file, const WalkPlan& plan);

  const io::Source& file() const { return file_; }
  const WalkPlan& plan() const { return plan_; }
  bool wanted(uint64_t offset) const { return !plan_.wanted || plan_.wanted(offset); }

  // How many threads should read it by ranges of some MiB, as in io::Source. Decoding is limited by the CPUs.
  unsigned readers() const { return !plan_.visit && file_.size() > 16 * kMiB ? file_.readers() / 4 : 0; }
  // Counts records that no batch will have.
  void count_unlisted(uint64_t records) { record_count_ += records; }
  // Whether the extent that starts at `offset` has yet to be hashed.
  bool extent_is_due(uint64_t offset) const {
    return offset < plan_.extents_length && wanted(offset) && swept_early_[offset / hash::kExtentSize] == 0;
  }
  // Hashes the extents from `begin` to `end` that `chunk` holds, and the `riders` in the same batch.
  void sweep(const io::Chunk& chunk, uint64_t begin, uint64_t end, std::vector<hash::Job> riders = {}) const;
  // Hashes the extent that `chunk` starts with, which is then no longer due.
  void sweep_early(const io::Chunk& chunk);

  // Moves the records and their count, once every batch has been delivered.
  void hand_over(Walk& walk);
  // The same for a container that has one tree, in which keys may repeat.
  Walk finish_one_tree();

 private:
  friend class Batch;

  const io::Source& file_;
  const WalkPlan& plan_;
  std::unique_ptr<Records> records_;
  std::atomic<uint64_t> record_count_ = 0;
  std::vector<char> swept_early_;
};

// One task's records, gathered without locks.
class Batch {
 public:
  explicit Batch(Pass& pass) : pass_(pass) {}

  // What `value` points to must last until deliver().
  void add_value(const Value& value, const RecordState& state) {
    add_unvisited(value, state);
    announce(value);
  }
  // The same for one that is to be hashed, and not visited.
  void add_unvisited(const Value& value, const RecordState& state) {
    if (values_.empty()) {
      values_.reserve(kUsualValues);
      states_.reserve(kUsualValues);
    }
    values_.push_back(value);
    states_.push_back(state);
  }
  // A record whose value is lost, not wanted, or hashed already.
  void add_record(uint32_t tree, Bytes key, const RecordState& state);
  // Keys that are not counted, such as a gap: from `low` up to `high`, or to the end if that is empty.
  void add_range(uint32_t tree, Bytes low, Bytes high, const RecordState& state);
  // Tells the visitor of a value whose bytes are not at hand.
  void announce(const Value& value) {
    if (pass_.plan_.visit) visited_.push_back(value);
  }

  // The jobs that hash the values, for the caller to run before deliver().
  std::vector<hash::Job> hash_jobs();
  void deliver();
  // Runs those jobs first.
  void hash_and_deliver();

 private:
  // What a task finds among small records.
  static constexpr size_t kUsualValues = 4096;

  Pass& pass_;
  std::vector<Value> values_;
  std::vector<RecordState> states_;
  std::vector<Value> visited_;
  Records::Batch records_;
  uint64_t record_count_ = 0;
};

}  // namespace dsverify::container
