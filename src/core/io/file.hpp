// Reading dataset files. Never through a mapping: that is what turns a cut or a bad sector into SIGBUS.
#pragma once

#include <sys/stat.h>

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "core/io/descriptor.hpp"
#include "core/io/source.hpp"

namespace dsverify::io {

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

// A regular file, on this machine or another. A failure to read it is narrowed down to 4 KiB blocks.
class File : public Source {
 public:
  // As when it was opened.
  const Stamp& stamp() const { return stamp_; }
  uint64_t size() const override { return stamp_.size; }
  Chunk read(uint64_t offset, uint64_t size) const override;
  // Reads the whole file into `buffer`, which is aligned in its start and its length.
  void read_all_into(std::span<char> buffer) const;
  std::optional<Gap> failure() const override;
  // Whether there is a sign of change that proves none, as when mirrors mark the same bytes differently. It
  // casts doubt only on damage.
  virtual bool may_have_changed() const { return changed(); }
  // How many times it has been read from.
  uint64_t reads() const { return reads_; }
  std::string name() const override { return path_; }

 protected:
  File(std::string path, Context& context) : Source(context), path_(std::move(path)) {}
  // As Descriptor::read_at.
  virtual Descriptor::Transfer transfer(uint64_t offset, std::span<char> out, size_t needed) const = 0;

  std::string path_;
  Stamp stamp_;
  bool direct_ = false;  // reads have to be aligned

 private:
  std::vector<Gap> fill(uint64_t offset, std::span<char> buffer, size_t needed) const;
  std::vector<Gap> fill_in_parts(uint64_t offset, std::span<char> buffer, size_t needed) const;
  void remember(const Gap& gap) const;

  mutable std::atomic<uint64_t> reads_ = 0;
  mutable std::mutex mutex_;
  mutable std::optional<Gap> failure_;
};

class LocalFile final : public File {
 public:
  // Throws Error. Never blocks on a FIFO.
  LocalFile(std::string path, Context& context);

  int descriptor() const { return descriptor_.get(); }
  bool changed() const override { return Stamp::of(path_) != stamp_; }
  // Zero if the file seems to be in memory.
  unsigned readers() const override;
  // The kernel's read-ahead keeps the drive busy, and readers that overtake it cost up to four times the
  // system time.
  unsigned readers_in_order() const override { return direct_ ? readers() : readers() / 3; }
  std::unique_ptr<Source> open_sibling(const std::string& name) const override;
  std::optional<std::string> local_path() const override { return path_; }

 private:
  Descriptor::Transfer transfer(uint64_t offset, std::span<char> out, size_t needed) const override {
    return descriptor_.read_at(offset, out, needed);
  }

  Descriptor descriptor_;
};

struct Opened {
  std::unique_ptr<File> file;
  int error = 0;  // why there is none
};

// For a file of a dataset, where a failure to open it is a finding.
Opened try_to_open(std::string path, Context& context);

// Up to `size` bytes of a file that is not part of the dataset. Throws Error.
std::string read_start(const std::string& path, uint64_t size);

}  // namespace dsverify::io
