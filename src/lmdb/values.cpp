// The last step of a walk: one pass through the file that reads the long values, and the extents too
// if they are wanted.
#include "base/parallel.hpp"
#include "lmdb/walk_state.hpp"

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
  const bool has_extents = unit.extents_begin < unit.extents_end;
  uint64_t begin = has_extents ? unit.extents_begin : UINT64_MAX;
  uint64_t end = has_extents ? unit.extents_end : 0;
  for (const Run& run : unit.runs) {
    begin = std::min(begin, run.begin);
    end = std::max(end, run.end);
  }
  const io::Chunk chunk = state.file.read(begin, end - begin);
  Harvest harvest(state);
  for (const Run& run : unit.runs) {
    const RecordState record = open_run(run, chunk, harvest);
    if (chunk.readable(run.begin, run.end - run.begin)) {
      harvest.add_value(run.reference.tree, run.key, record, chunk.slice(record.offset, record.size));
    } else {
      lose_run(run, Loss::kUnreadable, harvest);
    }
  }
  const WalkPlan& plan = state.plan;
  const Bytes extents =
      has_extents ? chunk.slice(unit.extents_begin, unit.extents_end - unit.extents_begin) : "";
  hash::hash_extents(plan.kernel, plan.extent_algorithms, unit.extents_begin, extents,
                     plan.extents.subspan(unit.extents_begin / hash::kExtentSize), harvest.hash_jobs());
  harvest.deliver();
}

void stream_run(WalkState& state, const Run& run) {
  Harvest harvest(state);
  RecordState record = open_run(run, state.file.read(run.begin, state.head.format.header_size()), harvest);
  hash::Sha256Stream digest;
  bool readable = true;
  for (uint64_t at = record.offset; at < run.end && readable; at += kUnitSize) {
    const io::Chunk chunk = state.file.read(at, std::min(kUnitSize, run.end - at));
    readable = chunk.whole();
    if (state.plan.hash_records) digest.update(chunk.bytes());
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
        largest_whole_(state.plan.visit ? kLargestVisitedValue : 2 * kUnitSize),
        overlap_allowance_(std::max(2 * state.file.size(), kGiB)) {
    advance();
  }

  parallel::Task next() {
    const uint64_t length = state_.plan.extents_length;
    while (swept_ < length && !state_.wanted(swept_)) swept_ = std::min(swept_ + hash::kExtentSize, length);
    const bool sweeping = swept_ < length;
    Unit unit{swept_, swept_, {}};
    while (unit.extents_end < std::min(swept_ + kUnitSize, length) && state_.wanted(unit.extents_end))
      unit.extents_end = std::min(unit.extents_end + hash::kExtentSize, length);
    const uint64_t end = sweeping ? unit.extents_end : (next_ ? next_->begin : 0) + kUnitSize;
    while (next_ && next_->begin < end && unit.runs.size() < kMaxRunsPerUnit) {
      if (next_->reference.size > largest_whole_) {
        if (!unit.runs.empty()) break;
        return [&state = state_, run = take()] { stream_run(state, run); };
      }
      if (!sweeping && !unit.runs.empty() && next_->begin > unit.runs.back().end + kMaxGap) break;
      unit.runs.push_back(take());
      // Extents that a value covers are hashed while it is in memory.
      const uint64_t covered = std::min(round_down(unit.runs.back().end, hash::kExtentSize), length);
      if (sweeping) unit.extents_end = std::max(unit.extents_end, covered);
    }
    if (!sweeping && unit.runs.empty()) return {};
    swept_ = unit.extents_end;
    return [&state = state_, unit = std::move(unit)] { read_unit(state, unit); };
  }

 private:
  Run take() {
    Run run = std::move(next_).value_or(Run{});
    advance();
    return run;
  }

  void advance() {
    for (next_.reset(); !next_ && !cursor_.done(); cursor_.next()) {
      const auto reference = from_raw_bytes<RunReference>(cursor_.payload());
      const auto page = load<uint64_t>(cursor_.key(), 0, std::endian::big);
      const uint64_t begin = state_.offset_of(page);
      Run run{begin, begin + state_.head.format.header_size() + reference.size, reference,
              std::string(cursor_.payload().substr(sizeof reference))};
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
  io::Sorter::Cursor cursor_;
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
