// What the names of some items say of how they belong together. They are the files of a dataset, the members
// of an archive or the keys of a database.
#pragma once

#include <map>
#include <set>
#include <unordered_map>
#include <unordered_set>

#include "core/base/bytes.hpp"
#include "dsverify/finding.hpp"

namespace dsverify::recover {

using Paths = std::set<std::string, std::less<>>;

// The samples among the items, and the other items that are named after them.
class Sidecars {
 public:
  // WebDataset ends a member's stem at the first dot of its name, and the last dot ends a file's.
  enum class Stem { kToLastDot, kToFirstDot };

  // What it is given has to outlast it.
  Sidecars(const std::vector<std::string>& samples, const std::vector<std::string>& others, Stem stem);

  // The stem of the sample that it belongs to, as a caption or a label does. At least half of the samples in
  // its folder have to have such an item, and more than one, since any file may share one sample's name.
  std::optional<Bytes> owner_of(Bytes other) const;
  // Whether it has no sample, but ends as the sidecars in its folder do.
  bool has_usual_ending(Bytes other) const;

 private:
  std::optional<Bytes> stem_in(Bytes other) const;

  std::unordered_set<Bytes> stems_;
  std::unordered_map<Bytes, uint64_t> samples_by_folder_;
  std::map<std::pair<Bytes, Bytes>, uint64_t> counts_;  // by folder and ending
};

// Samples that a loader may go through in order: those of one folder, and those of them whose names differ
// only in their numbers, or in an id.
class Sequences {
 public:
  // What it is given has to outlast it.
  Sequences(const std::vector<std::string>& samples, const Paths& going);

  // One that loses a sample, and another that has nearly the same names or numbers and keeps that sample.
  // They may be the two sides of pairs, as noisy/ and clean/ are, and would then fall out of step.
  std::optional<Finding> pairs_split() const;
  std::optional<Finding> folder_emptied() const;
  // A sample that goes from the middle of unbroken numbers, as of a video's frames. `named` are those that a
  // loader finds by a row or a label, and `classes` the class folders.
  std::optional<Finding> gap_left(const Paths& named, const std::map<std::string, uint64_t>& classes) const;
  // How many samples each folder has, and whether it loses any.
  std::map<std::string, std::pair<uint64_t, bool>> folders() const;

 private:
  struct Sequence {
    Bytes folder{};
    std::string
        pattern{};  // of the names, with # for each number or * for an id; empty for all of the folder
    std::unordered_map<std::string, Bytes> samples{};  // by stem, or by numbers
    std::vector<std::string> going{};                  // likewise
  };

  void add_sides(const std::vector<std::string>& samples);
  void add(Bytes path, const std::string& pattern, std::string key);
  static bool are_sides(const Sequence& one, const Sequence& other);
  static bool fall_out_of_step(const Sequence& one, const Sequence& other, bool lengths_may_differ);
  std::optional<Finding> sides_by_count() const;

  const Paths& going_;
  std::map<std::pair<Bytes, std::string>, Sequence> sequences_;
};

// Where there are no images, arrays are the samples; but labels.npy is not one of them.
bool is_numbered_array(Bytes path);
// Whether one is of the training split and the other of the validation split, or the like.
bool are_of_two_splits(Bytes one, Bytes other);
// Whether the two numbers are within a fifth of each other.
bool are_nearly_equal(uint64_t one, uint64_t other);

}  // namespace dsverify::recover
