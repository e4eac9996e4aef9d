// Gathers what `inspect` reports. Thread-safe, and the result does not depend on the order of the calls.
#pragma once

#include <mutex>

#include "formats/media/sample/sample.hpp"

namespace dsverify::profile {

class Profiler {
 public:
  // In any state.
  void add(const Location& location, const sample::Sample& sample, Bytes split = "");
  void add_layout(Bytes name);
  void add_label(const std::string& label, uint64_t count);
  // By their names, each with its number of images.
  void add_class_folders(const std::map<std::string, uint64_t>& classes);

  // Once all is added.
  Profile& profile() { return profile_; }

 private:
  void note_kinds(const Location& location, const sample::Sample& sample);

  std::mutex mutex_;
  Profile profile_;
};

}  // namespace dsverify::profile
