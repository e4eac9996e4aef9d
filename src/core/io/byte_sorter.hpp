// The external sort behind Sorter, which gives its entries types.
#pragma once

#include <condition_variable>
#include <list>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/base/bytes.hpp"
#include "core/io/descriptor.hpp"

namespace dsverify::io {

// Entries are ordered by key and then by payload, so the result never depends on who added them when.
class ByteSorter {
  struct OnDisk {
    const Descriptor* file = nullptr;
    uint64_t begin = 0;
    uint64_t end = 0;
  };
  // Sorted entries that have been spilled.
  struct Run {
    struct Mark {
      std::string key;
      uint64_t offset;
    };

    OnDisk place;
    std::vector<Mark> marks{};  // of its first entry, and of others at intervals
    std::string last_key{};
  };

 public:
  static constexpr size_t kDefaultBudget = 16 * kMiB;

  // The entries whose keys are from one on, and below another.
  struct Part {
    std::string from{};
    std::optional<std::string> below{};
  };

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
      OnDisk on_disk;
      std::string buffer;
    };
    Cursor(const ByteSorter& sorter, const std::vector<Batch>& batches, const std::vector<Run>& runs,
           const Part& part);
    bool advance(Source& source) const;
    void refill(Source& source, size_t needed) const;
    void sift_down(size_t at);
    void find_runner_up();

    const ByteSorter* sorter_;
    size_t read_size_;
    std::optional<std::string> below_;
    std::vector<Source> sources_;
    std::vector<Source*> heap_;
    const Source* runner_up_ = nullptr;
  };

  // Holds `budget` bytes, and as many for each set that is being written to a nameless file in `tmp_dir`.
  explicit ByteSorter(std::string tmp_dir, size_t budget = kDefaultBudget)
      : tmp_dir_(std::move(tmp_dir)), budget_(budget) {}

  // Thread-safe. Throws Error.
  void add(Batch batch);

  // For when all has been added. May be called again for another pass.
  Cursor cursor(const Part& part) const { return {*this, batches_, runs_, part}; }
  // Parts that cover all entries in order: several for each thread at hand, if there are many entries.
  std::vector<Part> parts() const;
  bool empty() const { return batches_.empty() && runs_.empty(); }

 private:
  struct Scratch {
    Descriptor file;
    uint64_t size = 0;
    bool is_busy = false;
  };

  Scratch* idle_scratch();
  Run spill(std::vector<Batch> batches, Scratch& scratch) const;
  static bool put_in_sequence(std::vector<Batch>& batches);

  std::string tmp_dir_;
  size_t budget_;
  std::mutex mutex_;
  std::condition_variable spilled_;
  std::vector<Batch> batches_;
  size_t held_ = 0;
  std::list<Scratch> scratches_;
  std::vector<Run> runs_;
};

}  // namespace dsverify::io
