// Each step has to wait for the one before, so one walk leaves most of a CPU idle. The scan is therefore cut
// into pieces, which are walked side by side.
//
// Nothing says where a code starts in the middle of a scan, so a piece's walk starts from a guess. But a
// wrong walk soon falls into step with the true one, and from there on the two are the same. So the true
// walk only has to go from the end of each piece to that point in the next.
//
// Unlike lanes that each take an image, the pieces share one set of tables, are equally long whatever the
// sizes of the images, and need no batching by their callers.
#include "formats/media/decode/fast/jpeg_baseline.hpp"

#include <algorithm>
#include <bit>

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

// The bit at which each block of a walk ends. A wrong walk can count any number of blocks, so they wrap
// around.
struct Ends {
  uint32_t& operator[](uint64_t block) const { return bits[block & mask]; }

  uint32_t* bits = nullptr;
  uint64_t mask = 0;
};

// Where a step ended, and in which block.
struct Note {
  uint32_t block = 0;
  uint32_t bit = 0;
};

struct Piece {
  void file_notes() const {
    for (const Note& note : notes) ends[note.block] = note.bit;
  }

  Cursor walked;
  uint32_t begin;
  uint32_t end;
  Ends ends;
  // Those of the last stride wait for the next. A store whose address is not yet known can hold back the
  // loads of the other walks.
  std::array<Note, kStepsInStride> notes{};
};

// With `kFindsBlocks`, each step also notes its bit, so that the last step in a block leaves that block's
// end.
template <bool kFindsBlocks>
class BaselineWalk {
 public:
  BaselineWalk(const StepTables& tables, const CodedData& data)
      : tables_(tables), places_(tables.places()), steps_(tables.steps()), bytes_(data.bytes()) {}

  // With `kFindsBlocks`, it adds to `starts` the bit at which each block starts.
  bool is_sound(std::span<const Interval> intervals, std::vector<uint32_t>& starts) {
    std::vector<Piece> pieces = cut(intervals);
    const Ends ends = share_out_ends(pieces, intervals.front().blocks);
    walk_side_by_side(pieces);
    std::sort(pieces.begin(), pieces.end(), [](const Piece& a, const Piece& b) { return a.begin < b.begin; });
    auto piece = pieces.begin();
    for (const Interval& interval : intervals) {
      Cursor truth{interval.begin};
      for (; piece != pieces.end() && piece->begin < interval.end; ++piece) truth = join(truth, *piece, ends);
      while (truth.blocks < interval.blocks && truth.bit < interval.end) step(truth, ends);
      if (truth.blocks != interval.blocks || places_[truth.place].starts_block == 0 ||
          !interval.ends_at(truth.bit))
        return false;
      if (kFindsBlocks) starts.push_back(interval.begin);
      if (kFindsBlocks) starts.insert(starts.end(), ends.bits, ends.bits + interval.blocks - 1);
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
        pieces.push_back({{begin}, begin, begin + size / count, {}});
    }
    return pieces;
  }

  // Each walk gets room for all the `blocks` of an interval. Returns that of the true walk.
  Ends share_out_ends(std::span<Piece> pieces, uint32_t blocks) {
    if (!kFindsBlocks) return {};
    const size_t size = std::bit_ceil(blocks + 1);
    // Walks that all wrote at multiples of a page would crowd each other out of the CPU's cache.
    const size_t spacing = size + 80;
    room_ = std::make_unique_for_overwrite<uint32_t[]>((pieces.size() + 1) * spacing);
    for (size_t i = 0; i < pieces.size(); ++i) pieces[i].ends = {&room_[(i + 1) * spacing], size - 1};
    return {room_.get(), size - 1};
  }

  void walk_side_by_side(std::span<Piece> unfinished) const {
    while (!unfinished.empty()) {
      Piece* finished = nullptr;
      while (finished == nullptr) {
        for (Piece& piece : unfinished) {
          stride(piece);
          if (piece.walked.bit < piece.end) [[likely]]
            continue;
          finished = &piece;
          break;
        }
      }
      if (kFindsBlocks) finished->file_notes();
      std::swap(*finished, unfinished.back());
      unfinished = unfinished.first(unfinished.size() - 1);
    }
  }

  // Takes the true walk to where the piece's has ended. If the two never meet, it goes all the way itself.
  Cursor join(Cursor truth, const Piece& piece, Ends ends) const {
    uint32_t unused = 0;
    for (Cursor guess{piece.begin}; guess.bit <= piece.walked.bit;) {
      if (truth.bit == guess.bit && places_[truth.place].number == places_[guess.place].number) {
        const uint64_t blocks = piece.walked.blocks - guess.blocks;
        for (uint64_t i = 0; kFindsBlocks && i < std::min(blocks, ends.mask); ++i)
          ends[truth.blocks + i] = piece.ends[guess.blocks + i];
        return {piece.walked.bit, piece.walked.place, truth.blocks + blocks};
      }
      if (truth.bit < guess.bit) {
        step(truth, ends);
      } else {
        step(guess, {&unused});
      }
    }
    return truth;
  }

  void stride(Piece& piece) const {
    if (kFindsBlocks) piece.file_notes();
    Cursor cursor = piece.walked;
    uint64_t window = window_at(bytes_, cursor.bit);
#pragma GCC unroll 3
    for (Note& note : piece.notes) {
      if (kFindsBlocks) note.block = static_cast<uint32_t>(cursor.blocks);
      advance(cursor, window);
      if (kFindsBlocks) note.bit = cursor.bit;
    }
    piece.walked = cursor;
  }

  void step(Cursor& cursor, Ends ends) const {
    const uint64_t block = cursor.blocks;
    uint64_t window = window_at(bytes_, cursor.bit);
    advance(cursor, window);
    if (kFindsBlocks) ends[block] = cursor.bit;
  }

  void advance(Cursor& cursor, uint64_t& window) const {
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
  std::unique_ptr<uint32_t[]> room_;
};

}  // namespace

bool walk_baseline(const Scan& scan, Route route, DcTerms* terms) {
  const StepTables* tables = StepTables::of(scan.mcu, scan.data.intervals().back().end < kShortScan);
  if (tables == nullptr) return false;
  std::vector<uint32_t> starts;
  for (std::span<const Interval> rest = scan.data.intervals(); !rest.empty();) {
    const std::span<const Interval> some = rest.first(std::min(rest.size(), kIntervalsAtOnce));
    const auto is_sound = [&]<bool kFindsBlocks>(std::bool_constant<kFindsBlocks>) {
      return run_by(route,
                    [&] { return BaselineWalk<kFindsBlocks>(*tables, scan.data).is_sound(some, starts); });
    };
    if (!(terms != nullptr ? is_sound(std::true_type()) : is_sound(std::false_type()))) return false;
    rest = rest.subspan(some.size());
  }
  if (terms != nullptr) terms->take(scan, starts);
  return true;
}

}  // namespace dsverify::decode::fast
