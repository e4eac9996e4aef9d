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
  Snapshot(const std::string& dataset, const Monitor& monitor);

  const Dataset& place() const { return place_; }
  bool has(Bytes path) const { return listing_.find(path) != nullptr; }
  Difference since(const Snapshot& earlier) const;

 private:
  // A second write within a tick of the clock would have left the same stamp.
  bool is_too_fresh(const io::Stamp& stamp) const;

  std::chrono::nanoseconds taken_ = std::chrono::system_clock::now().time_since_epoch();
  Dataset place_;
  io::Listing listing_;
};

}  // namespace dsverify::jobs
