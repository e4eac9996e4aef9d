// The last step of a walk: one pass through the file that reads the long values, and the extents
// that are still due.
#include "base/parallel.hpp"
#include "container/lmdb/walk_state.hpp"

namespace dsverify::lmdb {
namespace {

// Long enough to fill 16 lanes with photographs, short enough to stay in the CPU's last cache.
constexpr uint64_t kUnitSize = 8 * hash::kExtentSize;
constexpr size_t kMaxRunsPerUnit = 16384;
// Reading through a shorter gap is cheaper than another request.
constexpr uint64_t kMaxGap = 64 * kKiB;

struct Run {
  uint64_t begin = 0;  // of its header
  uint64_t end = 0;    // of its value
  RunReference reference;
  std::string key;
};

// Consecutive extents, and the values that start in them.
struct Unit {
  uint64_t extents_begin = 0;
  uint64_t extents_end = 0;
  std::vector<Run> runs;

  bool has_extents() const { return extents_begin < extents_end; }
  uint64_t begin() const {
    return std::min(has_extents() ? extents_begin : UINT64_MAX, runs.empty() ? UINT64_MAX : runs[0].begin);
  }
};

// Checks the run's header, which `chunk` holds.
RecordState open_run(const Run& run, const io::Chunk& chunk, Harvest& harvest) {
  const uint64_t value_offset = run.end - run.reference.size;
  RecordState record{
      .misplaced = run.reference.misplaced != 0, .size = run.reference.size, .offset = value_offset};
  if (chunk.readable(run.begin, value_offset - run.begin)) {
    record.suspect = !harvest.claim_run(run.reference.tree, run.begin / harvest.state().head.page_size,
                                        record.size, chunk.slice(run.begin, value_offset - run.begin));
  }
  return record;
}

void lose_run(const Run& run, Loss loss, Harvest& harvest) {
  Tally& tally = harvest.tally(run.reference.tree);
  tally.loss = std::max(tally.loss, loss);
  harvest.add_without_value(run.reference.tree, run.key, {RecordState::Kind::kLost, loss});
}

void read_unit(WalkState& state, const Unit& unit) {
  uint64_t end = unit.has_extents() ? unit.extents_end : 0;
  for (const Run& run : unit.runs) end = std::max(end, run.end);
  const io::Chunk chunk = state.file.read(unit.begin(), end - unit.begin());
  Harvest harvest(state);
  for (const Run& run : unit.runs) {
    const RecordState record = open_run(run, chunk, harvest);
    if (chunk.readable(run.begin, run.end - run.begin)) {
      harvest.add_value(run.reference.tree, run.key, record, chunk.slice(record.offset, record.size));
    } else {
      lose_run(run, Loss::kUnreadable, harvest);
    }
  }
  state.sweep(chunk, unit.extents_begin, unit.extents_end, harvest.hash_jobs());
  harvest.deliver();
}

// For a unit of one value that is too long to hold.
void stream_unit(WalkState& state, const Unit& unit) {
  const Run& run = unit.runs[0];
  Harvest harvest(state);
  RecordState record = open_run(run, state.file.read(run.begin, state.head.format.header_size()), harvest);
  hash::Sha256Stream digest;
  bool readable = true;
  for (uint64_t at = unit.begin(); at < run.end;) {
    const uint64_t end = std::min(round_down(at, hash::kExtentSize) + kUnitSize, run.end);
    const io::Chunk chunk = state.file.read(at, end - at);
    const uint64_t from = std::max(std::exchange(at, end), record.offset);
    readable = readable && chunk.readable(from, end - from);
    parallel::both(
        [&] {
          if (state.plan.hash_records) digest.update(chunk.slice(from, end - from));
        },
        [&] { state.sweep(chunk, unit.extents_begin, unit.extents_end); });
  }
  if (readable) {
    if (state.plan.hash_records) record.digest = digest.finish();
    harvest.add_without_value(run.reference.tree, run.key, record);
    const Value value{run.reference.tree, state.tree(run.reference.tree).name, run.key, record.size, {}};
    if (state.plan.visit) state.plan.visit({&value, 1});
  } else {
    lose_run(run, Loss::kUnreadable, harvest);
  }
  harvest.deliver();
}

// Cuts the file into tasks.
class Planner {
 public:
  explicit Planner(WalkState& state)
      : state_(state),
        cursor_(state.runs.cursor()),
        length_(state.plan.extents_length),
        largest_whole_(state.plan.visit ? kLargestVisitedValue : 2 * kUnitSize),
        overlap_allowance_(std::max(2 * state.file.size(), kGiB)) {
    advance();
  }

  parallel::Task next() {
    while (swept_ < length_ && !state_.extent_is_due(swept_)) swept_ += hash::kExtentSize;
    const uint64_t due = swept_ < length_ ? swept_ : UINT64_MAX;
    if (!next_ && due == UINT64_MAX) return {};
    Unit unit{swept_, swept_, {}};
    const bool streamed = next_ && is_long(*next_) && round_down(next_->begin, hash::kExtentSize) <= due;
    if (streamed) {
      take_into(unit);
    } else if (next_ && next_->begin < due) {
      gather_values(unit, std::min(next_->begin + kUnitSize, due));
    } else {
      gather_extents(unit);
    }
    swept_ = round_up(unit.extents_end, hash::kExtentSize);
    return [&state = state_, unit = std::move(unit), streamed] {
      (streamed ? stream_unit : read_unit)(state, unit);
    };
  }

 private:
  bool is_long(const Run& run) const { return run.reference.size > largest_whole_; }
  bool can_join(const Unit& unit, uint64_t end) const {
    return next_ && next_->begin < end && !is_long(*next_) && unit.runs.size() < kMaxRunsPerUnit;
  }

  void gather_values(Unit& unit, uint64_t end) {
    do {
      take_into(unit);
    } while (can_join(unit, end) && next_->begin <= unit.runs.back().end + kMaxGap);
  }

  void gather_extents(Unit& unit) {
    extend(unit, unit.extents_begin + kUnitSize);
    for (const uint64_t end = unit.extents_end; can_join(unit, end);) take_into(unit);
    // The rest will come with the value that did not join.
    if (next_ && next_->begin < unit.extents_end)
      unit.extents_end = round_down(next_->begin, hash::kExtentSize);
  }

  void extend(Unit& unit, uint64_t end) const {
    while (unit.extents_end < std::min(end, length_) && state_.extent_is_due(unit.extents_end))
      unit.extents_end = std::min(unit.extents_end + hash::kExtentSize, length_);
  }

  // Extents that the value covers are hashed while it is in memory.
  void take_into(Unit& unit) {
    unit.runs.push_back(std::move(next_).value_or(Run{}));
    extend(unit, round_down(unit.runs.back().end, hash::kExtentSize));
    advance();
  }

  void advance() {
    for (next_.reset(); !next_ && !cursor_.done(); cursor_.next()) {
      const auto& [page, reference, key] = cursor_.entry();
      const uint64_t begin = state_.offset_of(page);
      Run run{begin, begin + state_.head.format.header_size() + reference.size, reference, std::string(key)};
      // Damaged sizes could have every value span the whole file, and the pass take for ever.
      if (begin < reached_) overlap_ += reference.size;
      if (begin < reached_ && overlap_ > overlap_allowance_) {
        Harvest harvest(state_);
        harvest.faults().add({page, "a page has one owner"});
        lose_run(run, Loss::kBroken, harvest);
        harvest.deliver();
      } else {
        reached_ = std::max(reached_, run.end);
        next_ = std::move(run);
      }
    }
  }

  WalkState& state_;
  Runs::Cursor cursor_;
  uint64_t length_;
  uint64_t largest_whole_;
  uint64_t overlap_allowance_;
  std::optional<Run> next_;
  uint64_t swept_ = 0;
  uint64_t reached_ = 0;
  uint64_t overlap_ = 0;
};

}  // namespace

void read_values(WalkState& state) {
  Planner planner(state);
  // Units are large, so fewer fill a queue; and decoding is limited by the CPUs.
  const bool long_wait = !state.plan.visit && state.file.size() > 4 * kUnitSize;
  parallel::drain([&] { return planner.next(); }, long_wait ? state.file.readers() / 4 : 0);
}

}  // namespace dsverify::lmdb
