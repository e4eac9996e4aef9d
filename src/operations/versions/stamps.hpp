// How each file looked to `stat` when a manifest was made. That is true of one copy only, so it is kept in
// the cache, and the manifest stays the same wherever it is made.
#pragma once

#include <chrono>

#include "core/hash/digest.hpp"
#include "dsverify/options.hpp"
#include "integrity/dataset/dataset.hpp"

namespace dsverify::versions {

struct FileStamp {
  static constexpr uint64_t kUncounted = UINT64_MAX;

  // Blank if the file was written so shortly before `read_from` that a later write might not show.
  static FileStamp of(const io::Stamp& stamp, std::chrono::system_clock::time_point read_from);
  bool fits(const io::Stamp& stamp) const;

  uint64_t digest = 0;  // of its inode, size, mtime and ctime
  uint64_t samples = kUncounted;
};

struct Stamps {
  // Null if the cache has none for that manifest of this copy, by this version of dsverify.
  static std::optional<Stamps> recall(const Dataset& dataset, const hash::Xxh128& manifest);
  static void forget(const Dataset& dataset, const hash::Xxh128& manifest);
  // It does nothing where times cannot tell that a file is unchanged.
  void remember(const Dataset& dataset, const hash::Xxh128& manifest) const;

  std::string demands;           // that the files have met, from demands_of()
  std::vector<FileStamp> files;  // in the manifest's order
};

// What the options ask of each file, beyond what every manifest does. Empty if nothing.
std::string demands_of(const Options& options);

}  // namespace dsverify::versions
