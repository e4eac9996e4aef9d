// The engine of repair and sync. It makes files what their manifest says, from whichever places have the
// pieces. No byte is written before it has matched the manifest.
#pragma once

#include <atomic>
#include <set>

#include "recover/supply.hpp"

namespace dsverify::recover {

class Mender {
 public:
  struct Manner {
    bool dry_run = false;
    // What is there may be of another version, so that even a sound database is overwritten.
    bool changes_version = false;
    // The findings for a file that is made whole, and for one whose pieces are nowhere.
    std::optional<Cause> if_mended{};
    Cause if_lacking = Cause::kUnrepaired;
  };

  Mender(Run& run, const Manifests& manifests, Supply& supply, Manner manner)
      : run_(run), manifests_(manifests), supply_(supply), manner_(manner) {}

  // It syncs what it wrote, and reads it back if the run bypasses the page cache. Throws io::Error.
  void mend(const std::vector<Target>& targets);
  // For a file whose bytes lie under another name. Says whether that could be done.
  bool move_back(const std::string& from, const std::string& to);

  // That were made whole, and written; or would be.
  uint64_t files() const { return files_; }
  uint64_t bytes() const { return bytes_; }

 private:
  bool reads_back() const { return !manner_.dry_run && run_.runtime.io.direct; }
  void mend_large(const Target& target);
  void mend_small(const std::vector<const Target*>& targets);
  void make_folder(const std::string& path);
  std::optional<std::string> writable_place(const std::string& path);
  void patch(const Target& target, const std::string& place, const std::vector<bool>& wrong);
  std::vector<const Target*> not_as_written(const std::vector<const Target*>& targets);
  using Folders = std::set<std::string, std::less<>>;
  Folders folders_behind_links(const std::vector<const Target*>& targets) const;
  bool replace(const Target& target, const Folders& behind_links);
  void credit(const Target& target, uint64_t bytes);
  void report_lack(const Target& target, Finding finding);

  Run& run_;
  const Manifests& manifests_;
  Supply& supply_;
  Manner manner_;
  std::atomic<uint64_t> files_ = 0;
  std::atomic<uint64_t> bytes_ = 0;
};

}  // namespace dsverify::recover
