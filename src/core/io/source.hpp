// Where a dataset's bytes come from. Formats and phases read through this interface alone.
#pragma once

#include <atomic>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "core/base/bytes.hpp"
#include "core/base/stopwatch.hpp"
#include "core/io/buffer_pool.hpp"
#include "dsverify/monitor.hpp"

namespace dsverify::io {

class LocalFile;

// What the sources of one command share.
struct Context {
  Monitor& monitor;
  bool direct = false;  // bypass the page cache
  std::string tmp_dir = "/tmp";
  bool fresh_times = false;  // listings are not answered from a cache of attributes
  // Called from any thread, for each file whose file system cannot bypass its cache.
  std::function<void()> on_direct_refused{};
  // Called from any thread, for each file that has been opened and not yet read.
  std::function<void(const LocalFile&)> on_open{};
  BufferPool buffers{};
  Stopwatch reading{};
};

// Bytes that could not be read. An `error` of zero means that the source has shrunk.
struct Gap {
  uint64_t begin = 0;
  uint64_t end = 0;
  int error = 0;
};

// A range of a source in memory, addressed by the source's offsets. Gaps hold zeros.
class Chunk {
 public:
  // `bytes` lie in `buffer`, or else outlast the chunk.
  Chunk(std::optional<BufferPool::Lease> buffer, uint64_t begin, Bytes bytes, std::vector<Gap> gaps = {})
      : buffer_(std::move(buffer)), begin_(begin), bytes_(bytes), gaps_(std::move(gaps)) {}

  uint64_t begin() const { return begin_; }
  uint64_t end() const { return begin_ + bytes_.size(); }
  Bytes bytes() const { return bytes_; }
  Bytes slice(uint64_t offset, uint64_t size) const { return bytes_.substr(offset - begin_, size); }
  bool whole() const { return gaps_.empty(); }
  Bytes before_gaps() const {
    return whole() ? bytes_ : bytes_.substr(0, std::max(gaps_[0].begin, begin_) - begin_);
  }
  bool readable(uint64_t offset, uint64_t size) const {
    for (const Gap& gap : gaps_) {
      if (gap.begin < offset + size && offset < gap.end) return false;
    }
    return true;
  }
  // The same bytes, addressed by their distance from `origin`.
  Chunk counted_from(uint64_t origin) && {
    for (Gap& gap : gaps_)
      gap = {std::max(gap.begin, origin) - origin, std::max(gap.end, origin) - origin, gap.error};
    return {std::move(buffer_), begin_ - origin, bytes_, std::move(gaps_)};
  }

 private:
  std::optional<BufferPool::Lease> buffer_;
  uint64_t begin_;
  Bytes bytes_;
  std::vector<Gap> gaps_;
};

// Over a slow link, so many reads of an extent each bring more than the CPUs can hash.
constexpr unsigned kReadersOfASlowLink = 24;

// One version of some bytes, open for reading by range from many threads.
class Source {
 public:
  explicit Source(Context& context) : context_(context) {}
  Source(const Source&) = delete;
  Source& operator=(const Source&) = delete;
  virtual ~Source() = default;

  Context& context() const { return context_; }

  // As when it was opened.
  virtual uint64_t size() const = 0;
  // Reads what of the range lies within size(). A failure is a gap, not an exception. Throws Cancelled, and
  // Unreachable.
  virtual Chunk read(uint64_t offset, uint64_t size) const = 0;
  // Spans every gap met so far.
  virtual std::optional<Gap> failure() const = 0;
  // Whether its name now leads to another version than the one that was opened.
  virtual bool changed() const = 0;

  // How many threads should read it, if that is more than there are CPUs. Otherwise zero.
  virtual unsigned readers() const { return 0; }
  // The same for one pass from end to end.
  virtual unsigned readers_in_order() const { return readers(); }
  // Its path or address. Empty if it is no file.
  virtual std::string name() const { return ""; }
  // The file with this other name, in the same place. Null if there is none.
  virtual std::unique_ptr<Source> open_sibling(const std::string& /*name*/) const { return nullptr; }
  // For a library that has to open it by name.
  virtual std::optional<std::string> local_path() const { return std::nullopt; }

 private:
  Context& context_;
};

}  // namespace dsverify::io
