// Reading dataset files. Never through a mapping: that is what turns a cut or a bad sector into SIGBUS.
#pragma once

#include <sys/stat.h>

#include <atomic>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "base/bytes.hpp"
#include "base/stopwatch.hpp"
#include "dsverify/monitor.hpp"
#include "io/buffer_pool.hpp"
#include "io/descriptor.hpp"

namespace dsverify::io {

// What the files of one operation share.
struct Context {
  Monitor& monitor;
  bool direct = false;  // bypass the page cache
  std::string tmp_dir = "/tmp";
  unsigned slow_readers = 0;  // how many threads read what is not in memory
  BufferPool buffers{};
  Stopwatch reading{};
  std::atomic<bool> direct_refused{false};
};

// What changes when a file is written to or replaced.
struct Stamp {
  uint64_t device = 0;
  uint64_t inode = 0;
  uint64_t size = 0;
  int64_t modified_ns = 0;
  int64_t changed_ns = 0;

  static Stamp of(const struct stat& status);
  static std::optional<Stamp> of(const std::string& path);
  bool same_file(const Stamp& other) const { return device == other.device && inode == other.inode; }
  bool operator==(const Stamp&) const = default;
};

// Bytes that could not be read. An `error` of zero means that the file has shrunk.
struct Gap {
  uint64_t begin = 0;
  uint64_t end = 0;
  int error = 0;
};

// A range of a file in memory, addressed by file offsets. Gaps hold zeros.
class Chunk {
 public:
  uint64_t begin() const { return begin_; }
  uint64_t end() const { return begin_ + bytes_.size(); }
  Bytes bytes() const { return bytes_; }
  Bytes slice(uint64_t offset, uint64_t size) const { return bytes_.substr(offset - begin_, size); }
  bool whole() const { return gaps_.empty(); }
  bool readable(uint64_t offset, uint64_t size) const;

 private:
  friend class File;
  Chunk(BufferPool::Lease buffer, uint64_t begin, Bytes bytes, std::vector<Gap> gaps)
      : buffer_(std::move(buffer)), begin_(begin), bytes_(bytes), gaps_(std::move(gaps)) {}

  BufferPool::Lease buffer_;
  uint64_t begin_;
  Bytes bytes_;
  std::vector<Gap> gaps_;
};

// A regular file, open for reading from many threads.
class File {
 public:
  // Throws Error. Never blocks on a FIFO.
  File(std::string path, Context& context);

  const std::string& path() const { return path_; }
  Context& context() const { return context_; }
  // As when it was opened.
  const Stamp& stamp() const { return stamp_; }
  uint64_t size() const { return stamp_.size; }

  // Reads what of the range lies within size(). A failure is a gap, not an exception, and is
  // narrowed down to 4 KiB blocks. Throws Cancelled.
  Chunk read(uint64_t offset, uint64_t size) const;
  // The same for the whole file, into `buffer`, which is aligned in its start and its length.
  void read_all_into(std::span<char> buffer) const;

  // How many threads should read it: the context's `slow_readers`, or zero if it seems to be in memory.
  unsigned readers() const;
  // The same for one pass from end to end. The kernel's read-ahead then keeps the drive busy, and
  // readers that overtake it cost up to four times the system time.
  unsigned readers_in_order() const { return direct_ ? readers() : readers() / 3; }

  // Spans every gap met so far.
  std::optional<Gap> failure() const;
  // Whether the path now leads to another size, time or file.
  bool changed() const { return Stamp::of(path_) != stamp_; }

 private:
  std::vector<Gap> fill(uint64_t offset, std::span<char> buffer, size_t needed) const;
  void remember(const Gap& gap) const;

  std::string path_;
  Context& context_;
  Descriptor descriptor_;
  Stamp stamp_;
  bool direct_ = false;
  mutable std::mutex mutex_;
  mutable std::optional<Gap> failure_;
};

// Up to `size` bytes of a file that is not part of the dataset. Throws Error.
std::string read_start(const std::string& path, uint64_t size);

}  // namespace dsverify::io
