// What has become of each file of a dataset. A file that no phase marks counts as left out, so a report
// cannot claim more than was done.
#pragma once

#include <atomic>
#include <vector>

#include "core/findings/states.hpp"
#include "integrity/dataset/dataset.hpp"

namespace dsverify {

// Marking is thread-safe.
class Ledger {
 public:
  // Starts afresh, with no file marked. The listing must outlast every later call.
  void open(const io::Listing& listing);
  void close() { listing_ = nullptr; }
  bool is_open() const { return listing_ != nullptr; }

  // Both do nothing unless it is open, and its listing has the file.
  void mark(const File& file, Marks marks);
  void mark(Bytes path, Marks marks);
  // None for a path that the listing lacks.
  Marks marks_of(Bytes path) const;
  // For what should be there, and is not in the listing.
  void add_absent(Marks marks, uint64_t files = 1);
  // Sets kSettled on all that has a mark.
  void settle();

  // Of the files whose marks pass the test. The absent and the excluded count as settled.
  States count(bool decodes, const std::function<bool(Marks)>& selects) const;
  void for_each_shared(const std::function<void(const File&, Marks)>& on_file) const;

  // Notes a file that was opened. If it is not as it was listed, no pass may be remembered by the listing.
  void note_opened(const File& listed, const io::Stamp& opened);
  bool drifted() const { return drifted_; }

 private:
  const io::Listing* listing_ = nullptr;
  std::vector<std::atomic<Marks>> marks_;
  States absent_;
  std::atomic<bool> drifted_ = false;
};

}  // namespace dsverify
