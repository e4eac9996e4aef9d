// What a walk finds wrong with a container that is known by its bytes.
#pragma once

#include <map>
#include <mutex>

#include "core/io/source.hpp"
#include "formats/container/stream.hpp"
#include "formats/container/walk.hpp"

namespace dsverify::container {

// Of each cause it keeps the fault that comes first in the file, whichever thread found it. Thread-safe.
class Faults {
 public:
  // `offset` is kNotStored for one in a compressed stream.
  void add(Cause cause, uint64_t offset, const Remark& remark);
  void add(const Finding& finding);
  // For a stream that gave less than was due. `cut` says where, in case that is why.
  void add_ending(const Ending& ending, const Remark& cut);
  // Fills in the walk's notes and damage, and whether it is sound. Once a read has failed, nothing else
  // can be told from its effects, and so nothing else is noted.
  void conclude(const io::Source& file, Walk& walk) const;
  // The same where there is no walk.
  Notes notes(const io::Source& file) const;

 private:
  std::mutex mutex_;
  std::map<Cause, Finding> first_;
};

// The state of a record whose value is of no use.
inline RecordState lost_record(Loss loss) { return {.kind = RecordState::Kind::kLost, .loss = loss}; }
inline RecordState corrupt_record() {
  return {.kind = RecordState::Kind::kLost, .loss = Loss::kBroken, .fails_checksum = true};
}

}  // namespace dsverify::container
