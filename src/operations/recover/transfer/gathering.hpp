// Brings to hand the files of a source that has only a hash of each, so that a manifest can be made of them.
// Those that the dataset lacks are fetched whole into side files, from where a sync moves them into place.
#pragma once

#include "dsverify/report.hpp"
#include "operations/recover/transfer/need.hpp"

namespace dsverify::recover {

// Its methods throw io::Error.
class Gathering {
 public:
  // It reads the dataset's files, to see which it has. `hashes` are the source's, and have to outlast it.
  Gathering(Run& run, const Dataset& source, const Manifest& hashes);

  uint64_t bytes_to_fetch() const { return bytes_to_fetch_; }
  // Says whether those fit on the disk, and reports it if not.
  bool require_room() const;
  // The caller is the dataset's writer. It carries on from an earlier run, changes nothing in the dataset,
  // and says whether every file is now at hand.
  bool fetch(SyncSummary& summary);

  // Makes a dataset of links in an empty folder, which has the source's files under their names.
  Dataset lay_out_in(const std::string& folder) const;
  // To each path that the dataset lacks, from its side file.
  Moves moves() const;

 private:
  struct Wanted {
    const manifest::Entry* entry = nullptr;
    std::string path;      // in the dataset
    std::string staged{};  // empty if the dataset has the file
  };

  bool has_bytes_of(const Wanted& file, const std::string& place) const;
  void fetch_file(const Wanted& file);
  void append_rest(const Wanted& file, const std::string& place);

  Run& run_;
  const Dataset& source_;
  const Manifest& hashes_;
  std::vector<Wanted> files_;
  std::vector<const Wanted*> lacking_;
  uint64_t bytes_to_fetch_ = 0;
  std::atomic<uint64_t> bytes_fetched_ = 0;
};

}  // namespace dsverify::recover
