// Makes files what their manifest says, from whichever copies have the pieces. No byte is written
// before it has matched the manifest.
#pragma once

#include <deque>

#include "verify/inventory.hpp"

namespace dsverify::recover {

// A file that a manifest lists. Its `file` is null if it is absent.
struct Target : verify::Item {
  std::string listed() const { return manifest->to_dataset(expected->path); }
  // As it is here, which may be another Unicode form.
  std::string path() const { return file != nullptr ? file->path.text() : listed(); }
};

class Mender {
 public:
  Mender(Run& run, const Manifests& manifests, std::vector<Dataset> copies, bool dry_run)
      : run_(run), manifests_(manifests), copies_(std::move(copies)), dry_run_(dry_run) {}

  // Each syncs what it wrote, and reads it back.
  void mend_large(const Target& target);
  void mend_small(const std::vector<const Target*>& targets);
  void make_folder(const std::string& path);
  // For a file whose bytes lie under another name. Says whether that could be done.
  bool move_back(const std::string& from, const std::string& to);

  const std::vector<Dataset>& copies() const { return copies_; }
  RepairSummary summary() const { return {dry_run_, files_, dry_run_ ? 0 : bytes_.load(), bytes_}; }

 private:
  std::string path_in(const Dataset& copy, const Target& target) const;
  std::optional<std::string> writable_place(const std::string& path);
  std::deque<io::File> open_copies(const Target& target) const;
  void patch(const Target& target, const std::string& place, const std::vector<bool>& wrong);
  std::vector<const Target*> differing(const std::vector<const Target*>& targets,
                                       const std::function<const File*(size_t)>& file_of);
  std::vector<const Target*> not_as_written(const std::vector<const Target*>& targets);
  bool replace(const Target& target);
  void credit(const Target& target, uint64_t bytes);

  Run& run_;
  const Manifests& manifests_;
  std::vector<Dataset> copies_;
  bool dry_run_;
  std::atomic<uint64_t> files_ = 0;
  std::atomic<uint64_t> bytes_ = 0;
};

}  // namespace dsverify::recover
