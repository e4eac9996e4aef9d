// Gathers what `inspect` reports. Thread-safe, and the result does not depend on the order of the calls.
#pragma once

#include <functional>
#include <mutex>

#include "core/io/sorter.hpp"
#include "formats/media/sample/sample.hpp"
#include "integrity/dataset/dataset.hpp"

namespace dsverify::profile {

class Profiler {
 public:
  explicit Profiler(const std::string& tmp_dir) : fingerprints_(tmp_dir) {}

  // In any state. Duplicates are looked for among those that have a fingerprint.
  void add(const Location& location, const sample::Sample& sample, Bytes split = "");
  void add_layout(Bytes name);
  void add_label(const std::string& label, uint64_t count);
  // By their names, each with its number of images.
  void add_class_folders(const std::map<std::string, uint64_t>& classes);
  // As a list such as train.txt says. Of the `division`s that name a sample, such as folds, only the first
  // counts.
  void add_to_split(Location location, const std::string& division, Bytes split);

  // A sample in one split, and the same in another.
  struct Leak {
    const Location& location;
    Bytes split;
    const Location& other;
    Bytes other_split;
  };
  // Such a sample's originals are in the training split, or else in the first split by name. Each other copy
  // is a leak. Says whether there are two splits at all.
  bool find_leaks(const std::function<void(const Leak&)>& on_leak,
                  const std::function<void(const Location&)>& on_original);

  Profile finish();

 private:
  struct Listed {
    std::string division;
    std::set<std::string> splits;
  };
  struct Copy {
    Location location;
    std::set<std::string> splits;
  };

  void note_kinds(const Location& location, const sample::Sample& sample);
  // Gives the samples that have one fingerprint.
  void for_each_original(const std::function<void(const std::vector<Copy>&)>& on_copies);
  void find_duplicates();

  std::mutex mutex_;
  Profile profile_;
  // Each with its path, whether it is a record's, its tree and key, and its split.
  using Fingerprints = io::Sorter<Bytes, std::string, uint8_t, std::string, std::string, Bytes>;
  Fingerprints fingerprints_;
  Fingerprints::Batch batch_;
  std::map<Location, Listed> listed_;
};

}  // namespace dsverify::profile
