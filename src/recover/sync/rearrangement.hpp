// What becomes of the files of the old version that the new one does not have in the same place.
#pragma once

#include <map>
#include <set>

#include "recover/sync/history.hpp"
#include "recover/targets.hpp"

namespace dsverify::recover {

// It touches only files that still match an old manifest. One that is wanted elsewhere is first put aside
// under a hidden name, so that files can swap their names.
class Rearrangement {
 public:
  // It reads the files in question, and changes nothing. `targets` are those of `version`.
  Rearrangement(Run& run, const History& history, const Manifests& version,
                const std::vector<Target>& targets);

  // The files that the old manifests list, and that are there.
  static std::vector<Target> old_files(const Dataset& dataset, const History& history);

  bool is_empty() const { return outgoing_.empty() && arrivals_.empty(); }
  // Whether a file that the dataset has will be moved to that path.
  bool supplies(const std::string& path) const { return arrivals_.contains(path); }
  uint64_t moved() const { return arrivals_.size(); }
  uint64_t removed() const;
  uint64_t bytes_freed(uint64_t block_size) const;
  std::vector<std::string> large_files_to_write() const;

  // Throws io::Error.
  void carry_out() const;
  // The files that lie aside because some of their extents are wanted. They are put in the empty `listing`.
  std::vector<Target> list_those_aside(io::Listing& listing) const;

 private:
  enum class Fate { kRemoved, kMoved, kLendsExtents };
  struct Outgoing {
    std::string path;
    const manifest::Entry* entry = nullptr;
    Fate fate = Fate::kRemoved;
  };

  std::string place_aside(const hash::Sha256& digest) const;
  void add_outgoing(const Target& old, bool is_dropped, std::multimap<hash::Sha256, const Target*>& wanted);
  bool lends_extents(const Target& old);
  bool is_in_the_way(const Target& old, bool is_dropped) const;
  std::multimap<hash::Sha256, const Target*> still_wanted(const std::set<const Target*>& lacking);
  void take_away(const Outgoing& outgoing) const;
  void remove_old_folders() const;

  Run& run_;
  const History& history_;
  const Manifests& version_;
  std::vector<const Target*> to_be_patched_;
  std::optional<std::set<hash::Sha256>> wanted_extents_;
  std::vector<Outgoing> outgoing_;
  std::set<hash::Sha256> aside_;
  std::map<std::string, hash::Sha256> arrivals_;
};

}  // namespace dsverify::recover
