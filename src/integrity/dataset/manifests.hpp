// Finding the manifests that govern a dataset. The outermost one at or below the given path holds; where
// there is none, the nearest above it does.
#pragma once

#include <deque>
#include <map>

#include "integrity/dataset/manifest.hpp"

namespace dsverify {

// Those in force. Where the scopes of two overlap, the narrower governs: the wider was made of a folder
// above the dataset, or could not be read.
class Manifests {
 public:
  using OnEntry = std::function<void(const Manifest&, const manifest::Entry&, std::string path)>;

  const Manifest& add(Manifest manifest);

  bool empty() const { return all_.empty(); }
  size_t size() const { return all_.size(); }
  auto begin() const { return all_.begin(); }
  auto end() const { return all_.end(); }
  // The first that was added, which is the main one if there is any.
  const Manifest& front() const { return all_.front(); }
  std::deque<Manifest> release() && { return std::move(all_); }

  // Null if none speaks for the path.
  const Manifest* governor(Bytes path) const;
  // For a path that the manifest lists.
  bool is_governor(const Manifest& manifest, Bytes path) const {
    return size() == 1 || governor(path) == &manifest;
  }
  // Null unless its governor lists it.
  const manifest::Entry* entry_of(const std::string& path) const;
  bool exclude(Bytes path) const;
  bool take_in(Bytes by_product) const;
  // Calls `on_entry` with each file that is listed by its governor, and the dataset's name for it.
  void for_each_entry(const OnEntry& on_entry) const;

  // The same, in order of path.
  void for_each_entry_in_order(const OnEntry& on_entry) const;

 private:
  std::deque<Manifest> all_;
  std::map<std::string, const Manifest*, std::less<>> by_folder_;
  std::map<std::string, const Manifest*, std::less<>> by_file_;
};

// The one named by `chosen` if that is not empty; else the dataset's own, or the nearest above it that lists
// something in it. Reports one that cannot be read, or is not what `opening` pins.
Manifests find_main_manifest(Run& run, const std::string& chosen, Opening opening = {});

// For commands that read no data. The run's dataset may be a manifest itself. Reports it if
// there is none.
Manifests manifests_named_by(Run& run);

// For a remote dataset whose server publishes hashes. It lists the files that `takes` says yes to, if given.
Manifest published_hashes(const Dataset& source, const std::function<bool(Bytes path)>& takes = {});
// Those, or the hashes of the Hugging Face download that the dataset is, or lies in.
std::optional<Manifest> find_hub_download(const Run& run);

// Lists the dataset, without what its main manifest excludes and without the file `chosen`. It has only the
// by-products that `main` takes in.
void list_dataset(Run& run, const Manifests& main, const std::string& chosen);

// Adds those inside a listed dataset that nothing overrules, and lists the by-products that they take in.
// Warns of each manifest, inside the dataset or above it, that disagrees with the one that holds. Says
// whether the main one agrees with all that overrule it.
bool add_nested_manifests(Run& run, Manifests& manifests, const Opening& opening = {});
// One far larger than `own` is passed over, unless `own` is still to be written.
void warn_if_above_disagrees(Run& run, const Manifest& own);

}  // namespace dsverify
