#include "formats/container/sequence.hpp"

#include <atomic>
#include <deque>

#include "core/base/parallel.hpp"
#include "formats/container/faults.hpp"
#include "formats/container/file_stream.hpp"
#include "formats/container/opened_member.hpp"

namespace dsverify::container {
namespace {

// A load ends with the first sample that takes it past one of these.
constexpr uint64_t kBytesToHash = 4 * kMiB;
constexpr uint64_t kBytesToVisit = kMiB;
constexpr size_t kRecordsPerLoad = 4096;
// A sample with more than this is divided among loads, but not before a value as short as a label.
constexpr uint64_t kLargestLoad = 16 * kMiB;
constexpr uint64_t kLongestLabel = 256;
constexpr size_t kMostRecordsInLoad = 4 * kRecordsPerLoad;
// A longer value is held whole only for a visitor.
constexpr uint64_t kLongestHeldToHash = 8 * kMiB;

// What one task hashes and visits.
struct Load {
  struct Unproved {
    Value value;
    RecordState state;
    const Trailer* trailer;
    uint32_t stored;
  };

  explicit Load(Pass& pass) : batch(pass) {}

  // Says whether every value has its checksum.
  bool prove_values() {
    bool sound = true;
    for (const auto& [value, state, trailer, stored] : unproved) {
      if (trailer->as_stored(trailer->extend(0, value.bytes)) == stored) {
        batch.add_value(value, state);
      } else {
        batch.add_record(0, value.key, corrupt_record());
        sound = false;
      }
    }
    return sound;
  }

  Value keep(const Located& record, Piece piece) {
    if (owners.empty() || owners.back() != piece.owner) owners.push_back(std::move(piece.owner));
    return {.key = keys.emplace_back(record.key), .size = record.size, .bytes = piece.bytes};
  }

  void finish(const Pass& pass) {
    std::vector<hash::Job> riders = batch.hash_jobs();
    for (const FileStream::Window& window : windows)
      pass.sweep(*window, 0, pass.plan().extents_length, std::exchange(riders, {}));
    if (!riders.empty()) pass.plan().kernel.run(riders);
    batch.deliver();
    for (const OpenedMember& member : opened) member.open(pass.plan(), pass.file());
  }

  Batch batch;
  std::vector<Unproved> unproved;
  std::vector<OpenedMember> opened;
  std::deque<std::string> keys;
  std::vector<std::shared_ptr<const void>> owners;
  std::vector<FileStream::Window> windows;
  uint64_t bytes = 0;  // passed while it was filled, keys too
  size_t records = 0;
};

// A value that is read a piece at a time.
struct LongValue {
  Located record;
  RecordState state;
  uint64_t left = 0;
  uint32_t sum = 0;
  std::unique_ptr<hash::Sha256Stream> digest = std::make_unique<hash::Sha256Stream>();
  std::optional<OpenedMember> opened{};
};

// Cuts a file's records into loads.
class Loader {
 public:
  Loader(Pass& pass, FileStream& file, Locator& locator)
      : pass_(pass), plan_(pass.plan()), file_(file), locator_(locator) {}

  parallel::Task next() {
    if (ended_) return {};
    const auto load = std::make_shared<Load>(pass_);
    fill(*load);
    load->windows = file_.take_windows();
    return [this, load] {
      if (!load->prove_values()) checksums_hold_ = false;
      load->finish(pass_);
    };
  }

  uint64_t samples() const { return samples_; }
  bool checksums_hold() const { return checksums_hold_; }

 private:
  void fill(Load& load) {
    const uint64_t enough = plan_.visit ? kBytesToVisit : kBytesToHash;
    while (load.records < kMostRecordsInLoad) {
      if (long_value_ && load.bytes >= enough) return;
      if (long_value_) {
        continue_long_value(load, *long_value_);
        continue;
      }
      if (!upcoming_) upcoming_ = locator_.next();
      ended_ = !upcoming_ || file_.offset() > plan_.last_offset;
      if (ended_) return;
      const bool may_part = upcoming_->starts_sample || !plan_.visit;
      if (may_part && (load.bytes >= enough || load.records >= kRecordsPerLoad)) return;
      if (load.bytes >= kLargestLoad && upcoming_->key.size() + upcoming_->size > kLongestLabel) return;
      add(load, *upcoming_);
      upcoming_.reset();
    }
  }

  void add(Load& load, const Located& record) {
    ++load.records;
    load.bytes += record.key.size();
    if (record.loss) return load.batch.add_record(0, record.key, *record.loss);
    Stream& stream = *record.stream;
    if (record.starts_sample || samples_ == 0) sample_wanted_ = pass_.wanted(stream.offset());
    samples_ += record.starts_sample ? 1 : 0;
    const bool is_stored = stream.stored() && record.verbatim;
    RecordState state{.size = record.size, .offset = is_stored ? stream.offset() : kNotStored};
    const bool opened = plan_.opens && record.verbatim && plan_.opens(record.key);
    const uint64_t longest_held = opened        ? kLongestOpenedInMemory
                                  : plan_.visit ? kLargestVisitedValue
                                                : kLongestHeldToHash;
    if (record.size > stream.remaining().value_or(UINT64_MAX)) {
      lose(load, record);
    } else if (!sample_wanted_ && !(plan_.chosen && plan_.chosen(record.key))) {
      state.kind = RecordState::Kind::kUnchanged;
      pass_over(load, record, state);
    } else if (!plan_.hash_records && !plan_.visit && !opened && record.trailer == nullptr) {
      pass_over(load, record, state);
    } else if (record.verbatim && record.size <= longest_held) {
      hold(load, record, state, opened);
    } else {
      long_value_ = LongValue{record, state, record.size};
      if (opened)
        long_value_->opened.emplace(record.key, state.offset, record.size, pass_.file().context().tmp_dir);
    }
  }

  void lose(Load& load, const Located& record) const {
    const bool unreadable = file_.ending().kind == Ending::Kind::kUnreadable;
    const bool corrupt = record.stream->ending().kind == Ending::Kind::kCorrupt;
    const Loss loss = corrupt ? Loss::kBroken : unreadable ? Loss::kUnreadable : Loss::kCut;
    load.batch.add_record(0, record.key, {RecordState::Kind::kLost, loss});
  }

  void pass_over(Load& load, const Located& record, const RecordState& state) const {
    if (record.stream->skip(record.size) < record.size) return lose(load, record);
    load.bytes += record.size;
    load.batch.add_record(0, record.key, state);
  }

  void hold(Load& load, const Located& record, const RecordState& state, bool opened) const {
    Piece piece = record.stream->take(record.size);
    if (piece.bytes.size() < record.size) return lose(load, record);
    load.bytes += record.size;
    if (opened) load.opened.emplace_back(record.key, piece);
    if (record.trailer == nullptr) return load.batch.add_value(load.keep(record, std::move(piece)), state);
    const std::optional<uint32_t> stored = take_trailer(record);
    if (!stored) return lose(load, record);
    load.unproved.push_back({load.keep(record, std::move(piece)), state, record.trailer, *stored});
  }

  static std::optional<uint32_t> take_trailer(const Located& record) {
    const Piece piece = record.stream->take(sizeof(uint32_t));
    return piece.bytes.size() == sizeof(uint32_t) ? std::optional(load<uint32_t>(piece.bytes, 0))
                                                  : std::nullopt;
  }

  void continue_long_value(Load& load, LongValue& value) {
    const Piece piece = value.record.stream->take_some(value.left);
    if (plan_.hash_records) value.digest->update(piece.bytes);
    if (value.opened) value.opened->append(piece.bytes);
    const Trailer* trailer = value.record.trailer;
    if (trailer != nullptr) value.sum = trailer->extend(value.sum, piece.bytes);
    value.left -= piece.bytes.size();
    load.bytes += piece.bytes.size();
    if (value.left != 0 && !piece.bytes.empty()) return;
    const std::optional<uint32_t> stored =
        trailer != nullptr && value.left == 0 ? take_trailer(value.record) : std::nullopt;
    if (value.left != 0 || (trailer != nullptr && !stored)) {
      lose(load, value.record);
    } else if (trailer != nullptr && stored != trailer->as_stored(value.sum)) {
      load.batch.add_record(0, value.record.key, corrupt_record());
      checksums_hold_ = false;
    } else {
      value.state.digest = value.digest->finish();
      load.batch.add_record(0, value.record.key, value.state);
      load.batch.announce(load.keep(value.record, {}));
      if (value.opened) load.opened.push_back(std::move(*value.opened));
    }
    long_value_.reset();
  }

  Pass& pass_;
  const WalkPlan& plan_;
  FileStream& file_;
  Locator& locator_;
  std::optional<Located> upcoming_;
  std::optional<LongValue> long_value_;
  bool sample_wanted_ = true;
  uint64_t samples_ = 0;
  bool ended_ = false;
  std::atomic<bool> checksums_hold_ = true;
};

void read_to_end(FileStream& file) {
  parallel::drain([&] { return file.sweep_next(); });
}

}  // namespace

Walk walk_in_sequence(const io::Source& file, const WalkPlan& plan, const NewLocator& new_locator) {
  Pass pass(file, plan);
  FileStream stream(pass);
  const std::unique_ptr<Locator> locator = new_locator(stream);
  Loader loader(pass, stream, *locator);
  parallel::drain([&] { return loader.next(); });
  Walk walk = pass.finish_one_tree();
  walk.samples = loader.samples();
  locator->conclude(walk);
  walk.sound = walk.sound && loader.checksums_hold();
  // Damage ends the records, but the digests are of the whole file.
  if (plan.whole != nullptr || !plan.extents.empty()) read_to_end(stream);
  return walk;
}

void read_through(const io::Source& file, const WalkPlan& plan) {
  Pass pass(file, plan);
  FileStream stream(pass);
  read_to_end(stream);
}

}  // namespace dsverify::container
