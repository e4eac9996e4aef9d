// Reads a zip archive's members, side by side, and holds each to its size and checksum.
#pragma once

#include "formats/container/faults.hpp"
#include "formats/container/pass.hpp"
#include "formats/container/zip/entry.hpp"

namespace dsverify::zip {

struct Layout {
  uint64_t end = 0;      // of the last member
  bool wrapped = false;  // sizes may lack a multiple of 4 GiB
};

void read_members(container::Pass& pass, const Entries& entries, const Layout& layout,
                  container::Faults& faults);

}  // namespace dsverify::zip
