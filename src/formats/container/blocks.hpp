// Walks a file whose parts can be read each on its own, and so side by side.
#pragma once

#include <functional>
#include <optional>

#include "core/base/parallel.hpp"
#include "formats/container/pass.hpp"

namespace dsverify::container {

struct Block {
  uint64_t offset = 0;
  parallel::Task read;  // by range, and hands its records to a Batch
};

// Gives the blocks in the order of the file, and then null. One thread at a time calls it.
using NextBlock = std::function<std::optional<Block>()>;

// If the plan asks for digests of the file, a second reading follows just behind the blocks, where it finds
// their bytes in the page cache.
void read_blocks(Pass& pass, const NextBlock& next);

}  // namespace dsverify::container
