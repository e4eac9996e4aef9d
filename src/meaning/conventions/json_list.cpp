// Each thread guesses where the first item of its part starts. The guess is proved if the part before has
// ended just there.
#include "meaning/conventions/json_list.hpp"

#include <rapidjson/reader.h>

#include <atomic>

namespace dsverify::conventions {
namespace {

constexpr uint64_t kPartOfList = 2 * kMiB;
constexpr uint64_t kPieceOfPart = 256 * kKiB;
constexpr size_t kLongestJoint = 256;

// Returns where the last one ends: the first to reach `limit`, or the last of the list. Null after a fault.
std::optional<uint64_t> read_items(PieceStream& stream, uint64_t limit, const PartReader& reader) {
  uint64_t end = stream.Tell();
  for (; end < limit; end = stream.Tell()) {
    rapidjson::SkipWhitespace(stream);
    if (stream.Take() != ',') break;
    if (!reader.read_item(stream)) return std::nullopt;
  }
  return end;
}

}  // namespace

void read_ahead_in_list(const io::Source& file, PieceStream& stream,
                        const std::function<PartReader()>& new_reader) {
  const uint64_t start = stream.Tell();
  // What leads from one item up to the first value of the next, such as `, {"id":`.
  const Bytes ahead = stream.at_hand().substr(0, kLongestJoint);
  const Bytes joint = ahead.substr(0, ahead.find(':'));
  if (file.size() - start < 2 * kPartOfList || parallel::threads_at_hand() == 1) return;

  uint64_t reached = start;
  std::atomic<bool> is_over = false;
  parallel::in_order(divide_up(file.size() - start, kPartOfList), [&](size_t index) -> parallel::Task {
    if (is_over) return [] {};
    const uint64_t from = start + index * kPartOfList;
    PieceStream part(file, from, kPieceOfPart);
    const bool has_joint = part.skip_to(joint);
    const uint64_t begin = part.Tell();
    const PartReader reader = new_reader();
    const std::optional<uint64_t> end =
        has_joint ? read_items(part, from + kPartOfList, reader) : std::nullopt;
    return [&, begin, end, reader] {
      is_over = is_over || begin != reached || !end;
      if (is_over) return;
      reader.hand_over();
      reached = end.value_or(begin);
    };
  });
  stream.seek(reached);
}

}  // namespace dsverify::conventions
