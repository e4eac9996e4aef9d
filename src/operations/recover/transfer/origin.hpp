// Which version `sync` installed in a dataset, and from which source. Bytes of that version exist elsewhere,
// and so need not be kept.
#pragma once

#include "operations/recover/transfer/installed.hpp"

namespace dsverify::recover {

// Its methods throw io::Error.
class Origin {
 public:
  // Null unless sync has installed these very manifests, in this very folder.
  static std::optional<Origin> of(const Dataset& dataset, const Installed& installed);
  // The dataset's folder has to be there.
  static void write(const Dataset& dataset, const Dataset& source, const Manifests& version,
                    const std::string& path_on_disk);

  // By either of its names, or only by the real one.
  bool is(const Dataset& other) const;
  bool is_at(const Dataset& other) const;
  // Asks the source for its manifests and the sizes of its files, and reads from it what these steps would
  // displace. False if it cannot be reached.
  bool still_has_version(Run& run, const std::vector<Step>& steps = {}) const;

  std::string source{};       // as it was named, without secrets
  std::string real_source{};  // with links resolved, or with its commit
  std::string version{};      // the fingerprint of the manifests
  std::string real_place{};   // of the dataset
  uint64_t inode = 0;         // of its folder
};

}  // namespace dsverify::recover
