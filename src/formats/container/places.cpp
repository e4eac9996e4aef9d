#include "formats/container/places.hpp"

#include "core/base/parallel.hpp"

namespace dsverify::container {
namespace {

// Long enough to fill 16 lanes with photographs, short enough to stay in the CPU's last cache.
constexpr uint64_t kUnitSize = 8 * hash::kExtentSize;
constexpr size_t kMaxValuesPerUnit = 16384;
// Reading through a shorter gap is cheaper than another request.
constexpr uint64_t kMaxGap = 64 * kKiB;

struct Placed {
  uint64_t begin = 0;  // of its header
  uint64_t end = 0;    // of its value
  Place place;
  std::string key;
};

// Consecutive extents, and the values that start in them.
struct Unit {
  uint64_t extents_begin = 0;
  uint64_t extents_end = 0;
  std::vector<Placed> values;

  bool has_extents() const { return extents_begin < extents_end; }
  uint64_t begin() const {
    return std::min(has_extents() ? extents_begin : UINT64_MAX,
                    values.empty() ? UINT64_MAX : values[0].begin);
  }
};

// What one task gathers.
class UnitReader {
 public:
  UnitReader(Pass& pass, const NewFraming& new_framing)
      : pass_(pass), batch_(pass), framing_(new_framing()) {}

  void read(const Unit& unit) {
    uint64_t end = unit.has_extents() ? unit.extents_end : 0;
    for (const Placed& value : unit.values) end = std::max(end, value.end);
    const io::Chunk chunk = pass_.file().read(unit.begin(), end - unit.begin());
    for (const Placed& value : unit.values) {
      const RecordState state = open(value, chunk);
      if (chunk.readable(value.begin, value.end - value.begin)) {
        batch_.add_value(value_of(value, chunk.slice(state.offset, state.size)), state);
      } else {
        lose(value, Loss::kUnreadable);
      }
    }
    pass_.sweep(chunk, unit.extents_begin, unit.extents_end, batch_.hash_jobs());
    deliver();
  }

  // For a unit of one value that is too long to hold.
  void stream(const Unit& unit) {
    const Placed& value = unit.values[0];
    const bool hashing = pass_.plan().hash_records;
    RecordState state = open(value, pass_.file().read(value.begin, value.place.header_size));
    hash::Sha256Stream digest;
    bool readable = true;
    for (uint64_t at = unit.begin(); at < value.end;) {
      const uint64_t end = std::min(round_down(at, hash::kExtentSize) + kUnitSize, value.end);
      const io::Chunk chunk = pass_.file().read(at, end - at);
      const uint64_t from = std::max(at, state.offset);
      at = end;
      readable = readable && chunk.readable(from, end - from);
      parallel::both(
          [&] {
            if (hashing) digest.update(chunk.slice(from, end - from));
          },
          [&] { pass_.sweep(chunk, unit.extents_begin, unit.extents_end); });
    }
    if (readable) {
      if (hashing) state.digest = digest.finish();
      batch_.add_record(value.place.tree, value.key, state);
      batch_.announce(value_of(value, {}));
    } else {
      lose(value, Loss::kUnreadable);
    }
    deliver();
  }

  void give_up(const Placed& value) {
    lose(value, Loss::kBroken);
    deliver();
  }

 private:
  // Has the header checked, which `chunk` holds.
  RecordState open(const Placed& value, const io::Chunk& chunk) {
    const Place& place = value.place;
    RecordState state{
        .misplaced = place.misplaced != 0, .size = place.size, .offset = value.begin + place.header_size};
    if (chunk.readable(value.begin, place.header_size))
      state.suspect =
          !framing_->check_header(value.begin, place, chunk.slice(value.begin, place.header_size));
    return state;
  }

  Value value_of(const Placed& value, Bytes bytes) const {
    return {value.place.tree, framing_->tree_name(value.place.tree), value.key, value.place.size, bytes};
  }

  void lose(const Placed& value, Loss loss) {
    framing_->note_loss(value.begin, value.place, loss);
    batch_.add_record(value.place.tree, value.key, {RecordState::Kind::kLost, loss});
  }

  void deliver() {
    batch_.deliver();
    framing_->deliver();
  }

  Pass& pass_;
  Batch batch_;
  std::unique_ptr<Framing> framing_;
};

// Cuts the file into tasks.
class Planner {
 public:
  Planner(Pass& pass, const Places& places, const NewFraming& new_framing)
      : pass_(pass),
        new_framing_(new_framing),
        cursor_(places.cursor()),
        length_(pass.plan().extents_length),
        largest_whole_(pass.plan().visit ? kLargestVisitedValue : 2 * kUnitSize),
        overlap_allowance_(std::max(2 * pass.file().size(), kGiB)) {
    advance();
  }

  parallel::Task next() {
    while (swept_ < length_ && !pass_.extent_is_due(swept_)) swept_ += hash::kExtentSize;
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
    return [this, unit = std::move(unit), streamed] {
      UnitReader reader(pass_, new_framing_);
      return streamed ? reader.stream(unit) : reader.read(unit);
    };
  }

 private:
  bool is_long(const Placed& value) const { return value.place.size > largest_whole_; }
  bool can_join(const Unit& unit, uint64_t end) const {
    return next_ && next_->begin < end && !is_long(*next_) && unit.values.size() < kMaxValuesPerUnit;
  }

  void gather_values(Unit& unit, uint64_t end) {
    do {
      take_into(unit);
    } while (can_join(unit, end) && next_->begin <= unit.values.back().end + kMaxGap);
  }

  void gather_extents(Unit& unit) {
    extend(unit, unit.extents_begin + kUnitSize);
    for (const uint64_t end = unit.extents_end; can_join(unit, end);) take_into(unit);
    // The rest will come with the value that did not join.
    if (next_ && next_->begin < unit.extents_end)
      unit.extents_end = round_down(next_->begin, hash::kExtentSize);
  }

  void extend(Unit& unit, uint64_t end) const {
    while (unit.extents_end < std::min(end, length_) && pass_.extent_is_due(unit.extents_end))
      unit.extents_end = std::min(unit.extents_end + hash::kExtentSize, length_);
  }

  // Extents that the value covers are hashed while it is in memory.
  void take_into(Unit& unit) {
    unit.values.push_back(std::move(next_).value_or(Placed{}));
    extend(unit, round_down(unit.values.back().end, hash::kExtentSize));
    advance();
  }

  void advance() {
    for (next_.reset(); !next_ && !cursor_.done(); cursor_.next()) {
      const auto& [begin, place, key] = cursor_.entry();
      Placed value{begin, begin + place.header_size + place.size, place, std::string(key)};
      // Damaged sizes could have every value span the whole file, and the pass take for ever.
      if (begin < reached_) overlap_ += place.size;
      if (begin < reached_ && overlap_ > overlap_allowance_) {
        UnitReader(pass_, new_framing_).give_up(value);
      } else {
        reached_ = std::max(reached_, value.end);
        next_ = std::move(value);
      }
    }
  }

  Pass& pass_;
  const NewFraming& new_framing_;
  Places::Cursor cursor_;
  uint64_t length_;
  uint64_t largest_whole_;
  uint64_t overlap_allowance_;
  std::optional<Placed> next_;
  uint64_t swept_ = 0;
  uint64_t reached_ = 0;
  uint64_t overlap_ = 0;
};

}  // namespace

void read_places(Pass& pass, const Places& places, const NewFraming& new_framing) {
  Planner planner(pass, places, new_framing);
  parallel::drain([&] { return planner.next(); }, {pass.readers(), io::kReadersOfASlowLink / 4});
}

}  // namespace dsverify::container
