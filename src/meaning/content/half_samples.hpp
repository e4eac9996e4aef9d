// Finds the samples of a labelled WebDataset shard that have an image and no label, or a label and no image.
#pragma once

#include <mutex>
#include <set>

#include "core/findings/file_findings.hpp"
#include "formats/container/walk.hpp"

namespace dsverify::content {

// Whether a shard is labelled shows only at its end, so the candidates are held until then.
class HalfSamples {
 public:
  // A member's key, and what its sample lacks.
  using Candidates = io::Sorter<Bytes, Reason>;

  explicit HalfSamples(const std::string& tmp_dir) : candidates_(tmp_dir) {}

  // These two are thread-safe. `members` are all of one sample.
  void note(std::span<const container::Value* const> members, Candidates::Batch& batch);
  void add(Candidates::Batch batch) { candidates_.add(std::move(batch)); }

  // Blames those of each split in which some image has its label. An archive may also hold a test set.
  void blame(FileFindings& findings) const;

 private:
  Candidates candidates_;
  std::mutex mutex_;
  std::set<Bytes> labelled_splits_;
};

}  // namespace dsverify::content
