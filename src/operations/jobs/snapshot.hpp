// The stamps of a dataset's files at one moment. It sees the changes of other machines too, which inotify
// does not.
#pragma once

#include <chrono>

#include "integrity/dataset/dataset.hpp"

namespace dsverify::jobs {

class Snapshot {
 public:
  struct Difference {
    bool any = false;                    // of files, folders or manifests
    std::vector<std::string> written{};  // the files of the dataset that are new or may have other bytes
    std::string surely_written{};        // one of those that was there and has a new stamp, if any has
    std::vector<std::string> lost{};
  };

  // A dataset that is absent has no files. Throws Cancelled.
  Snapshot(const Dataset& dataset, const Monitor& monitor);

  Difference since(const Snapshot& earlier) const;
  // For a moment of which only the paths are known, in order.
  Difference lacking(const std::vector<std::string>& paths) const;

 private:
  // A second write within a tick of the clock would have left the same stamp.
  bool is_too_fresh(const io::Stamp& stamp) const;

  std::chrono::nanoseconds taken_ = std::chrono::system_clock::now().time_since_epoch();
  io::Listing listing_;
};

}  // namespace dsverify::jobs
