// The pieces that a dataset has already, in other places than those where they are wanted.
#pragma once

#include <map>
#include <mutex>

#include "operations/recover/journal/targets.hpp"

namespace dsverify::recover {

// An extent of a large file, or all of a small one.
struct Piece {
  uint64_t offset = 0;
  uint64_t size = 0;
  hash::Sha256 digest{};
};

// It knows only where a piece is likely to be. Whoever takes it has to verify it.
class Spares {
 public:
  // `known` are files of the listed dataset, each with an entry that it may still match.
  Spares(Run& run, std::vector<Target> known);

  // Each may read the files that no entry describes, and has to be called before offer() for its kind of
  // piece. The second is thread-safe, and does its work once.
  void look_for_files(const std::vector<const Target*>& wanted);
  void look_for_extents();

  // Shows `accept` likely bytes until it takes some, and says whether it did. Thread-safe.
  bool offer(const Target& target, const Piece& piece, const std::function<bool(Bytes)>& accept) const;

 private:
  struct Extent {
    uint64_t key = 0;  // the start of its digest
    const File* file = nullptr;
    uint64_t offset = 0;
  };

  std::vector<const File*> unknown_files() const;
  void add_extents(const File& file, const std::vector<hash::ExtentDigest>& digests);

  Run& run_;
  std::vector<Target> known_;
  std::multimap<hash::Sha256, const File*> files_;
  std::mutex mutex_;
  bool has_extents_ = false;
  std::vector<Extent> extents_;  // sorted
};

}  // namespace dsverify::recover
