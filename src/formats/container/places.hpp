// Reads values whose places are known, as from an index: one parallel pass in storage order, which also
// hashes the extents that are still due.
#pragma once

#include "formats/container/pass.hpp"

namespace dsverify::container {

// A value, which follows a header of the format's.
struct Place {
  uint64_t size = 0;
  uint32_t tree = 0;
  uint16_t header_size = 0;
  uint16_t misplaced = 0;  // as in RecordState
};

// By the offset of the header, with the record's key. Each lies inside the file.
using Places = io::Sorter<uint64_t, Place, Bytes>;

// The format's part in one task of the pass.
class Framing {
 public:
  virtual ~Framing() = default;

  virtual Bytes tree_name(uint32_t tree) const = 0;
  // Returns false if the header is wrong.
  virtual bool check_header(uint64_t offset, const Place& place, Bytes header) = 0;
  // The value is given up: it is unreadable, or broken because it overlaps too many others.
  virtual void note_loss(uint64_t offset, const Place& place, Loss loss) = 0;
  // The task is over.
  virtual void deliver() = 0;
};

using NewFraming = std::function<std::unique_ptr<Framing>()>;

void read_places(Pass& pass, const Places& places, const NewFraming& new_framing);

}  // namespace dsverify::container
