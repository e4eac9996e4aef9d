// The external sort behind Sorter, which gives its entries types.
#pragma once

#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "core/base/bytes.hpp"
#include "core/io/descriptor.hpp"

namespace dsverify::io {

// Entries are ordered by key and then by payload, so the result never depends on who added them when.
class ByteSorter {
  struct Run {
    uint64_t begin = 0;
    uint64_t end = 0;
  };

 public:
  static constexpr size_t kDefaultBudget = 16 * kMiB;

  // Entries gathered by one thread.
  class Batch {
   public:
    // The key and the payload are each the concatenation of their parts.
    void add(std::span<const Bytes> key, std::span<const Bytes> payload);
    // Makes room for so many more entries, whose keys and payloads have `bytes` in all.
    void reserve(size_t entries, size_t bytes);
    size_t size_bytes() const { return entries_.size(); }

   private:
    friend class ByteSorter;
    void sort();
    std::string entries_;
    size_t last_ = 0;  // where the last entry starts
    bool sorted_ = true;
  };

  // Reads the entries in order. Must not outlive its sorter.
  class Cursor {
   public:
    Cursor(Cursor&&) = default;
    Cursor& operator=(Cursor&&) = default;
    ~Cursor() = default;

    bool done() const { return heap_.empty(); }
    // Valid until next().
    Bytes key() const { return heap_.front()->key; }
    Bytes payload() const { return heap_.front()->payload; }
    void next();

   private:
    friend class ByteSorter;
    struct Source {
      Bytes key;
      Bytes payload;
      Bytes pending;
      Run on_disk;
      std::string buffer;
    };
    Cursor(const ByteSorter& sorter, const std::vector<Batch>& batches, const std::vector<Run>& runs);
    bool advance(Source& source) const;
    void refill(Source& source, size_t needed) const;
    void sift_down(size_t at);
    void find_runner_up();

    const ByteSorter* sorter_;
    size_t read_size_;
    std::vector<Source> sources_;
    std::vector<Source*> heap_;
    const Source* runner_up_ = nullptr;
  };

  // Holds at most twice `budget` bytes; the rest goes to a nameless file in `tmp_dir`.
  explicit ByteSorter(std::string tmp_dir, size_t budget = kDefaultBudget)
      : tmp_dir_(std::move(tmp_dir)), budget_(budget) {}

  // Thread-safe. Throws Error.
  void add(Batch batch);

  // For when all has been added. May be called again for another pass.
  Cursor cursor() const { return {*this, batches_, runs_}; }
  bool empty() const { return batches_.empty() && runs_.empty(); }

 private:
  void spill(std::vector<Batch> batches);
  static bool put_in_sequence(std::vector<Batch>& batches);

  std::string tmp_dir_;
  size_t budget_;
  std::mutex batches_mutex_;
  std::vector<Batch> batches_;
  size_t held_ = 0;
  std::mutex spill_mutex_;
  Descriptor spill_file_;
  std::vector<Run> runs_;
};

}  // namespace dsverify::io
