// What bytes mean is for meaning/content to say. The phases here read them, and show them to these judges.
#pragma once

#include <atomic>

#include "core/findings/file_findings.hpp"
#include "formats/container/walk.hpp"
#include "integrity/verify/file_reading.hpp"
#include "integrity/verify/subject.hpp"

namespace dsverify::verify {

// What a judge has made of the values or files that it was shown.
struct Loaded {
  std::atomic<uint64_t> decoded = 0;  // images and tensors
  std::atomic<uint64_t> not_decoded = 0;
  std::atomic<uint64_t> clips = 0;  // whose frames are not decoded
};

// The judge of one walk.
class RecordJudge {
 public:
  virtual ~RecordJudge() = default;

  // Sets what the walk of `file` is to show it. The visitor stays empty unless values are to be decoded.
  virtual void join(container::WalkPlan& plan, const io::Source& file) = 0;
  virtual void conclude_decoding(const io::Source& file, const container::Walk& walk,
                                 FileFindings& findings) = 0;
  // Holds the records to their own index. Only for a walk that found every key.
  virtual void conclude_layout(const io::Source& file, const container::Walk& walk,
                               FileFindings& findings) = 0;
};

// Thread-safe.
class Judge {
 public:
  virtual ~Judge() = default;

  virtual bool decodes_records() const = 0;
  // Of judging a plain file that it wants.
  Phase phase_of(const Item& item) const {
    return item.loader != nullptr && !decodes_records() ? Phase::kWalk : Phase::kDecode;
  }
  virtual std::unique_ptr<RecordJudge> judge_of(const Subject& subject, Loaded& loaded) = 0;

  // Whether a plain file is to be given to judge_file().
  virtual bool wants(const Item& item) const = 0;
  virtual void judge_file(const Item& item, Bytes content, Verdicts& findings) = 0;
  // In its place for a large one that has a loader.
  virtual void judge_large_file(const Item& item, const io::Source& file, Verdicts& findings) = 0;
  // For one that it does not want, and that is about to be written into a manifest.
  virtual std::optional<Finding> judge_start(const Item& item, Bytes start) const = 0;
};

}  // namespace dsverify::verify
