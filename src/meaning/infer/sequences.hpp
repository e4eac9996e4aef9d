// Signs of relations that a description may have missed, for those who are about to take samples out. The
// samples are the files of a dataset, the members of an archive or the keys of a database.
#pragma once

#include <functional>
#include <map>
#include <set>

#include "core/base/bytes.hpp"
#include "dsverify/finding.hpp"

namespace dsverify::infer {

using Paths = std::set<std::string, std::less<>>;

// Samples that a loader may go through in order: those of one folder, and those of them whose names differ
// only in their numbers, or in an id.
class Sequences {
 public:
  struct Sample {
    Bytes folder;
    Bytes name;
    bool goes = false;
    bool is_named = false;  // a loader finds it by a row or a label, and not by counting
  };

  // Of a name: the sequence that it would be in, and the hash of what tells it from the others there.
  struct Reading {
    std::string pattern;
    uint64_t key;
  };
  using Readings = std::vector<Reading>;

  // The names have to outlast it.
  explicit Sequences(std::vector<Sample> samples);
  Sequences(const std::vector<std::string>& paths, const Paths& going);

  // One that loses a sample, and another that has nearly the same names or numbers and keeps that sample.
  // They may be the two sides of pairs, as noisy/ and clean/ are, and would then fall out of step.
  std::optional<Finding> pairs_split() const;
  std::optional<Finding> folder_emptied() const;
  // A sample that goes from the middle of unbroken numbers, as of a video's frames.
  std::optional<Finding> gap_left(const std::map<Bytes, uint64_t>& class_folders) const;

 private:
  struct Entry {
    uint64_t key;  // a hash of its stem, its numbers or its id
    const Sample* sample;
  };
  struct Sequence {
    const Entry* find(uint64_t key) const;
    void settle();

    Bytes folder{};
    std::string
        pattern{};  // of the names, with # for each number or * for an id; empty for all of the folder
    std::vector<Entry> entries{};  // in order, once it is settled
    std::vector<Entry> going{};
  };

  void add(const Sample& sample, const Reading& reading);
  // Leaves out each pattern that only one sample of a folder has, as most of those of a hash do.
  // It ends by settling every sequence.
  void add_shared(const std::function<Readings(const Sample&)>& readings_of);
  void add_sides();
  static bool are_sides(const Sequence& one, const Sequence& other);
  static bool fall_out_of_step(const Sequence& one, const Sequence& other, bool lengths_may_differ);
  static bool is_amid_unbroken_numbers(const Sequence& sequence, const Sample& sample);
  std::optional<Finding> sides_by_count() const;

  std::vector<Sample> samples_;
  std::map<std::pair<Bytes, std::string>, Sequence> sequences_;
};

// Whether the two numbers are within a fifth of each other.
bool are_nearly_equal(uint64_t one, uint64_t other);

}  // namespace dsverify::infer
