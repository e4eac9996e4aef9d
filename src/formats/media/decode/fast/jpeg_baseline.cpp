// Each step has to wait for the one before, so one walk leaves most of a CPU idle. The scan is therefore cut
// into pieces, which are walked side by side.
//
// Nothing says where a code starts in the middle of a scan, so a piece's walk starts from a guess. But a
// wrong walk soon falls into step with the true one, and from there on the two are the same. So the true
// walk only has to go from the end of each piece to that point in the next.
#include "formats/media/decode/fast/jpeg_baseline.hpp"

#include <algorithm>

#include "formats/media/decode/fast/cpu.hpp"
#include "formats/media/decode/fast/jpeg_steps.hpp"

namespace dsverify::decode::fast {
namespace {

constexpr uint32_t kLanes = 8;
// In bits. A shorter piece would save less than it costs to join.
constexpr uint32_t kShortestPiece = 8 * kKiB;
constexpr uint32_t kShortScan = 32 * kKiB;
constexpr size_t kIntervalsAtOnce = 32;
constexpr int kStepsInStride = 3;
// A piece's walk stops so far before its interval's end that no stride passes the last block.
constexpr uint32_t kMarginBits = (kStepsInStride + 2) * 32;
// What an invalid code adds to the count of blocks, which can then no longer come out right.
constexpr uint64_t kInvalidCode = uint64_t{1} << 32;

struct Cursor {
  uint32_t bit;
  uint32_t place = StepTables::kStart;
  uint64_t blocks = 0;
};

struct Piece {
  Cursor walked;
  uint32_t begin;
  uint32_t end;
};

class BaselineWalk {
 public:
  BaselineWalk(const StepTables& tables, const CodedData& data)
      : tables_(tables), places_(tables.places()), steps_(tables.steps()), bytes_(data.bytes()) {}

  bool is_sound(std::span<const Interval> intervals) const {
    std::vector<Piece> pieces = cut(intervals);
    walk_side_by_side(pieces);
    std::sort(pieces.begin(), pieces.end(), [](const Piece& a, const Piece& b) { return a.begin < b.begin; });
    auto piece = pieces.begin();
    for (const Interval& interval : intervals) {
      Cursor truth{interval.begin};
      for (; piece != pieces.end() && piece->begin < interval.end; ++piece) truth = join(truth, *piece);
      while (truth.blocks < interval.blocks && truth.bit < interval.end) step(truth);
      if (truth.blocks != interval.blocks || places_[truth.place].starts_block == 0 ||
          !interval.ends_at(truth.bit))
        return false;
    }
    return true;
  }

 private:
  static std::vector<Piece> cut(std::span<const Interval> intervals) {
    const uint32_t wanted =
        std::max((intervals.back().end - intervals.front().begin) / kLanes, kShortestPiece);
    std::vector<Piece> pieces;
    for (const Interval& interval : intervals) {
      if (interval.end - interval.begin <= kMarginBits) continue;
      const uint32_t size = interval.end - interval.begin - kMarginBits;
      const uint32_t count = std::max((size + wanted / 2) / wanted, 1U);
      for (uint32_t i = 0, begin = interval.begin; i < count; ++i, begin += size / count)
        pieces.push_back({{begin}, begin, begin + size / count});
    }
    return pieces;
  }

  void walk_side_by_side(std::span<Piece> unfinished) const {
    while (!unfinished.empty()) {
      Piece* finished = nullptr;
      while (finished == nullptr) {
        for (Piece& piece : unfinished) {
          stride(piece.walked);
          if (piece.walked.bit < piece.end) [[likely]]
            continue;
          finished = &piece;
          break;
        }
      }
      std::swap(*finished, unfinished.back());
      unfinished = unfinished.first(unfinished.size() - 1);
    }
  }

  // Takes the true walk to where the piece's has ended. If the two never meet, it goes all the way itself.
  Cursor join(Cursor truth, const Piece& piece) const {
    for (Cursor guess{piece.begin}; guess.bit <= piece.walked.bit;) {
      if (truth.bit == guess.bit && places_[truth.place].number == places_[guess.place].number)
        return {piece.walked.bit, piece.walked.place, truth.blocks + piece.walked.blocks - guess.blocks};
      if (truth.bit < guess.bit) {
        step(truth);
      } else {
        step(guess);
      }
    }
    return truth;
  }

  void stride(Cursor& stored) const {
    Cursor cursor = stored;
    uint64_t window = window_at(bytes_, cursor.bit);
#pragma GCC unroll 3
    for (int i = 0; i < kStepsInStride; ++i) step(cursor, window);
    stored = cursor;
  }

  void step(Cursor& cursor) const {
    uint64_t window = window_at(bytes_, cursor.bit);
    step(cursor, window);
  }

  void step(Cursor& cursor, uint64_t& window) const {
    const Place& place = places_[cursor.place];
    const Step& step = steps_[place.table + (window >> (64 - StepTables::kBits))];
    if (step.bits == 0) [[unlikely]] {
      take_long_step(cursor);
      window = window_at(bytes_, cursor.bit);
      return;
    }
    window <<= step.bits;
    take(step, cursor);
  }

  void take_long_step(Cursor& cursor) const {
    const Step step = tables_.long_step(places_[cursor.place], window_at(bytes_, cursor.bit));
    // A guess has to go on past an invalid code.
    if (step.bits == 0) cursor.blocks += kInvalidCode;
    take(step.bits == 0 ? Step{1, kCoefficients} : step, cursor);
  }

  void take(const Step& step, Cursor& cursor) const {
    cursor.bit += step.bits;
    cursor.place = uint32_t{places_[cursor.place].number} + step.advance;
    cursor.blocks += places_[cursor.place].starts_block;
  }

  const StepTables& tables_;
  const Place* places_;
  const Step* steps_;
  const char* bytes_;
};

}  // namespace

bool walk_baseline(const Scan& scan, Route route) {
  const StepTables* tables = StepTables::of(scan.mcu, scan.data.intervals().back().end < kShortScan);
  if (tables == nullptr) return false;
  for (std::span<const Interval> rest = scan.data.intervals(); !rest.empty();) {
    const std::span<const Interval> some = rest.first(std::min(rest.size(), kIntervalsAtOnce));
    if (!run_by(route, [&] { return BaselineWalk(*tables, scan.data).is_sound(some); })) return false;
    rest = rest.subspan(some.size());
  }
  return true;
}

}  // namespace dsverify::decode::fast
