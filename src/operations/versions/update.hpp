// What a new manifest takes over from the one that it replaces.
#pragma once

#include <set>

#include "integrity/dataset/manifests.hpp"
#include "integrity/verify/earlier.hpp"
#include "operations/versions/stamps.hpp"

namespace dsverify::versions {

class Update {
 public:
  // Reports a manifest that cannot be read. If there is none, everything counts as added.
  Update(Run& run, const std::string& manifest_path);

  // Adds the excludes, the includes and the ignored codes of the old manifest.
  void inherit(ManifestOptions& options) const;
  // Those of the old manifest.
  manifest::Demands demands() const;

  // One of these two is called once the dataset is listed. Each returns null if every file is to be read.
  // Keeps the files that nothing has touched, if they have met the same demands before.
  verify::Earlier* keep_untouched(const Options& options);
  // Keeps all that the old manifest lists but the `changed`, and takes the files that it does not list out
  // of the listing.
  verify::Earlier* keep_all_but(const std::set<std::string>& changed);

  // Whether the file is new, gone or changed. `contents` has an entry for each file of the listing.
  bool has_changed(const std::string& path, const manifest::Contents& contents) const;
  // Reports the files that have new digests, though their times say that nobody wrote to them.
  void report_unexplained(const manifest::Contents& contents) const;
  // Reports it if most of the files or most of the records are gone, as when a drive is not mounted.
  void report_great_loss(const manifest::Contents& contents) const;
  // Gives the files that were not read the stamps that they had.
  void restore_kept(Stamps& stamps) const;
  void forget_old_stamps() const;

  Changes compare_with(const std::string& new_manifest,
                       const std::function<void(const Change&)>& on_change) const;

 private:
  using OnListed = std::function<void(const File&, const manifest::Entry&, const FileStamp&)>;
  // For each file that is in both the listing and the old manifest.
  void for_each_listed(const OnListed& on_listed) const;
  bool is_untouched(const File& file, const manifest::Entry& entry, const FileStamp& stamp) const;
  void read_again_beside_changed_indexes(verify::Earlier& earlier) const;
  Manifests opened(const std::string& path) const;

  Run& run_;
  Manifests old_;
  std::optional<Stamps> stamps_;
  std::optional<verify::Earlier> earlier_;
};

}  // namespace dsverify::versions
