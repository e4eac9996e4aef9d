// The engine of repair and sync. It fetches what a dataset needs, from whichever places have the pieces. No
// byte is written before it has matched the manifest.
#pragma once

#include <atomic>

#include "operations/recover/transfer/need.hpp"
#include "operations/recover/transfer/supply.hpp"

namespace dsverify::recover {

// It reads back what it wrote if the run bypasses the page cache. Its methods throw io::Error.
class Mender {
 public:
  struct Manner {
    bool dry_run = false;
    // A large file that was absent gets its name even if some of its extents are nowhere.
    bool leaves_part_of_file = false;
    // The findings for a file that is made whole, and for one whose pieces are nowhere.
    std::optional<Cause> if_mended{};
    Cause if_lacking = Cause::kUnrepaired;
  };

  Mender(Run& run, Supply& supply, Manner manner) : run_(run), supply_(supply), manner_(manner) {}

  // These are called in this order. The first changes nothing in the dataset, and uses what an earlier run
  // has staged. The needs' steps are carried out before the second.
  void stage(std::vector<Need>& needs) { fetch(needs, Way::kStaged); }
  void write_the_rest(std::vector<Need>& needs);

  // That were made whole, and written; or would be.
  uint64_t files() const { return files_; }
  uint64_t bytes() const { return bytes_; }

 private:
  enum class Way { kStaged, kDirect };

  bool reads_back() const { return !manner_.dry_run && run_.runtime.io.direct; }
  void fetch(std::vector<Need>& needs, Way way);
  void fetch_small(Need& need, Way way);
  void fetch_large(Need& need, Way way);
  // Writes the extents side by side into a file of their own, or else each at its own offset. Returns those
  // that no copy has.
  std::vector<uint64_t> fetch_extents(Need& need, std::span<const uint64_t> extents, const std::string& place,
                                      bool side_by_side);
  bool holds_piece(const Need& need, const std::string& place, uint64_t offset, const Piece& piece) const;
  bool is_as_written(const Need& need, Way way) const;
  bool has_appeared(Need& need, Way way, const std::string& place);
  void confirm(Need& need, Way way);
  void report_lack(Need& need, Finding finding);

  Run& run_;
  Supply& supply_;
  Manner manner_;
  std::atomic<uint64_t> files_ = 0;
  std::atomic<uint64_t> bytes_ = 0;
};

}  // namespace dsverify::recover
