// Reads a file from start to end, for formats whose records can only be found one after another. One
// thread at a time reads and locates; the others hash and visit what it has found.
#pragma once

#include "core/io/source.hpp"
#include "formats/container/stream.hpp"
#include "formats/container/walk.hpp"

namespace dsverify::container {

// A checksum of 32 bits that follows a value.
struct Trailer {
  uint32_t (*extend)(uint32_t sum, Bytes bytes);  // from zero
  uint32_t (*as_stored)(uint32_t sum);
};

// A record whose value is the next `size` bytes of `stream`.
struct Located {
  std::string key;
  uint64_t size = 0;
  Stream* stream = nullptr;
  // Otherwise it belongs with the records before it, and is visited together with them.
  bool starts_sample = true;
  // False if the stored bytes are not the content, so that there is nothing to visit.
  bool verbatim = true;
  const Trailer* trailer = nullptr;
  // If set, the record is known to be lost, and has no stream.
  std::optional<RecordState> loss{};
};

// The format's part in the walk.
class Locator {
 public:
  virtual ~Locator() = default;

  // Passes over what is left of the previous value. Null once the records, or the readable ones, have ended.
  virtual std::optional<Located> next() = 0;
  // Fills in the walk's notes and damage, and whether it is sound.
  virtual void conclude(Walk& walk) = 0;
};

using NewLocator = std::function<std::unique_ptr<Locator>(Stream& file)>;

Walk walk_in_sequence(const io::Source& file, const WalkPlan& plan, const NewLocator& new_locator);

// For a file with no records: reads the plan's wanted extents, and computes its digests.
void read_through(const io::Source& file, const WalkPlan& plan);

}  // namespace dsverify::container
