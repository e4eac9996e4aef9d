// Gathers what `inspect` reports. Thread-safe, and the result does not depend on the order of the calls.
#pragma once

#include <mutex>

#include "dataset/dataset.hpp"
#include "io/sorter.hpp"
#include "sample/sample.hpp"

namespace dsverify::content {

class Profiler {
 public:
  explicit Profiler(const std::string& tmp_dir) : fingerprints_(tmp_dir) {}

  // In any state. Duplicates are looked for among those that have a fingerprint.
  void add(const Location& location, const sample::Sample& sample);
  void add_layout(Bytes name);
  void add_label(const std::string& label, uint64_t count);
  void add_class_folder(Bytes folder, uint64_t images);
  // The images that a list such as train.txt names.
  void add_split(Bytes split, const std::vector<const File*>& images);

  Profile finish();

 private:
  std::set<std::string> splits_of(const Location& location) const;
  void find_duplicates();

  std::mutex mutex_;
  Profile profile_;
  // Each with its path, whether it is a record's, and its tree and key.
  using Fingerprints = io::Sorter<Bytes, std::string, uint8_t, std::string, Bytes>;
  Fingerprints fingerprints_;
  Fingerprints::Batch batch_;
  std::set<std::string, std::less<>> class_folders_;
  std::multimap<std::string, Bytes> listed_splits_;  // by path
};

}  // namespace dsverify::content
