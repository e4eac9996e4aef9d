#pragma once

#include <vector>

#include "core/base/parallel.hpp"
#include "formats/container/pass.hpp"
#include "formats/container/stream.hpp"

namespace dsverify::container {

// A file as a stream, which also serves the plan of its pass: it feeds the whole digest, and reads each
// wanted extent even if it is skipped. It ends at the first byte that cannot be read.
class FileStream final : public Stream {
 public:
  // Consecutive extents that have been read, and have yet to be hashed.
  using Window = std::shared_ptr<const io::Chunk>;

  explicit FileStream(Pass& pass);

  // The caller is to give each to Pass::sweep().
  std::vector<Window> take_windows() { return std::exchange(windows_, {}); }
  // Passes over some more of the file, and returns the task that hashes its extents. Empty at the end.
  parallel::Task sweep_next();

  Ending ending() const override { return {unreadable_ ? Ending::Kind::kUnreadable : Ending::Kind::kWhole}; }
  bool is_read_to_end() const override { return pass_.plan().last_offset == UINT64_MAX; }

 private:
  Piece produce(uint64_t wanted) override;
  uint64_t jump(uint64_t most) override;
  // Where the extents from next_ on stop being all wanted, or all unwanted; at most `limit`.
  uint64_t end_of_stretch(uint64_t limit) const;
  void keep_for_sweep(Window window);

  Pass& pass_;
  uint64_t next_ = 0;
  bool unreadable_ = false;
  std::vector<Window> windows_;
};

}  // namespace dsverify::container
