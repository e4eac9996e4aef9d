// Reads a long JSON list on several threads.
#pragma once

#include "core/base/parallel.hpp"
#include "meaning/conventions/piece_stream.hpp"

namespace dsverify::conventions {

// Gathers the items of one part of a list.
struct PartReader {
  // Parses one value, and says whether it was valid.
  std::function<bool(PieceStream&)> read_item;
  // Adds them to the whole. It is called in the order of the list, and only for a part that was rightly read.
  parallel::Task hand_over;
};

// `stream` is just past an item of the list, and is left just past that or a later one. So the caller's own
// parser goes on as if the items between were not there, and meets any fault itself.
void read_ahead_in_list(const io::Source& file, PieceStream& stream,
                        const std::function<PartReader()>& new_reader);

}  // namespace dsverify::conventions
