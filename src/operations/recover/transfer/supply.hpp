// Where the pieces of a file come from: other files of the dataset, and then its copies.
#pragma once

#include <atomic>
#include <mutex>

#include "operations/recover/transfer/spares.hpp"

namespace dsverify::recover {

// Thread-safe. What it is given has to outlast it.
class Supply {
 public:
  Supply(Run& run, const std::vector<Dataset>& copies, Spares* spares = nullptr);

  // For a dry run: what would be fetched is counted, and taken to be sound.
  void only_count() { only_counts_ = true; }
  // Of a copy that is not among ours. It is thrown if a piece is found nowhere.
  void note_unreachable(std::exception_ptr failure);
  // Before the pieces of these small files are asked for.
  void prepare_for(const std::vector<const Target*>& targets);
  // Whether any of the copies is.
  bool is_remote() const;
  uint64_t bytes_fetched() const { return fetched_; }

  bool is_right(const Target& target, const Piece& piece, Bytes bytes) const;

  // Of one file.
  class Pieces {
   public:
    Pieces(Supply& supply, const Target& target);

    using Use = std::function<void(const Piece&, Bytes)>;
    // Gives `use` bytes that match, and returns the pieces for which there are none. They are in order.
    // Throws io::Unreachable if a copy that could not be asked may have them.
    std::vector<Piece> find(std::vector<Piece> pieces, const Use& use);
    // Why some were not found. Of a large file, those are these extents.
    Finding explain_lack(const std::vector<uint64_t>& extents);

   private:
    const std::vector<std::unique_ptr<io::File>>& copies();
    bool accept(const Piece& piece, Bytes bytes, const Use& use) const;
    void fetch(const io::File& copy, std::vector<Piece>& pieces, const Use& use);

    Supply& supply_;
    const Target& target_;
    std::mutex mutex_;
    std::optional<std::vector<std::unique_ptr<io::File>>> copies_;
    int error_in_opening_ = 0;
  };

 private:
  io::Opened open_in(const Dataset& copy, const Target& target) const;
  void throw_if_any_unreachable();
  bool has_a_copy_moved_on();

  Run& run_;
  const std::vector<Dataset>& copies_;
  Spares* spares_;
  bool only_counts_ = false;
  std::vector<std::optional<io::Stamp>> manifest_stamps_;  // of the local copies
  std::atomic<uint64_t> fetched_ = 0;
  std::atomic<bool> moved_on_ = false;
  std::mutex mutex_;
  std::exception_ptr unreachable_;
};

}  // namespace dsverify::recover
