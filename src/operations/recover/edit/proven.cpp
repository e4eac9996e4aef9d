// The manifest has the keys, so a value is wanted by its digest alone. Whether its leaf is stale,
// damaged or gone does not matter.
#include "core/base/parallel.hpp"
#include "operations/recover/edit/finds.hpp"

namespace dsverify::recover {
namespace {

using lmdb::Span;

// Of what is known of one run, the size that a leaf gives sorts before the room that it has.
enum class Known : uint8_t { kSize, kRoom };
using Runs = io::Sorter<uint64_t, Known, uint64_t>;  // the offset, and the size or the room
using Values = io::Sorter<hash::Sha256, Span>;
using Wanted = io::Sorter<hash::Sha256, uint32_t, Bytes>;  // with the tree and the key

// liblmdb fills the rest of a run with zeros. A value may itself end in this many.
constexpr uint64_t kMostOwnZeros = 32;
constexpr size_t kRunsPerTask = 32;

class ValueSearch {
 public:
  explicit ValueSearch(const DamagedDatabase& damaged)
      : damaged_(damaged), values_(damaged.run.runtime.io.tmp_dir) {}

  const Values& by_digest() const { return values_; }

  void follow_trees() {
    const lmdb::Walk walk = lmdb::walk(damaged_.file, damaged_.head, {damaged_.run.runtime.kernel, true});
    Values::Batch batch;
    for (container::RecordCursor cursor(*walk.records); !cursor.done(); cursor.next()) {
      const container::RecordState record = cursor.state();
      if (record.kind == container::RecordState::Kind::kRead)
        batch.add(record.digest, {record.offset, record.size});
      values_.add_if_full(batch);
    }
    values_.add(std::move(batch));
  }

  void scan() {
    Runs runs(damaged_.run.runtime.io.tmp_dir);
    lmdb::scan(damaged_.file, damaged_.head, [&](const lmdb::ScannedPart& part) { gather(part, runs); });
    Runs::Cursor cursor = runs.cursor();
    Runs::Entry previous;
    parallel::drain(
        [&]() -> parallel::Task {
          std::vector<std::pair<Span, bool>> taken;
          for (; !cursor.done() && taken.size() < kRunsPerTask; cursor.next()) {
            const auto [offset, known, size] = cursor.entry();
            const bool repeats =
                known == Known::kSize ? cursor.entry() == previous : offset == std::get<0>(previous);
            previous = cursor.entry();
            if (!repeats) taken.emplace_back(Span{offset, size}, known == Known::kSize);
          }
          return taken.empty() ? nullptr : parallel::Task([this, taken] { hash_runs(taken); });
        },
        {.when_slow = io::kReadersOfASlowLink});
  }

 private:
  void gather(const lmdb::ScannedPart& part, Runs& runs) {
    Values::Batch values;
    Runs::Batch references;
    for (const lmdb::ScannedLeaf& leaf : part.leaves) {
      for (const lmdb::ScannedLeaf::Entry& entry : leaf.entries) {
        if (entry.in_run) {
          references.add(entry.value.offset, Known::kSize, entry.value.size);
          continue;
        }
        values.add(hash::sha256(entry.bytes), entry.value);
        // In a tree of duplicates, the values are stored as keys.
        if (entry.bytes.empty() && !entry.key.empty()) {
          const Span key{part.offset + static_cast<uint64_t>(entry.key.data() - part.bytes.data()),
                         entry.key.size()};
          values.add(hash::sha256(entry.key), key);
        }
      }
    }
    for (const Span& run : part.runs) references.add(run.offset, Known::kRoom, run.size);
    values_.add(std::move(values));
    runs.add(std::move(references));
  }

  void hash_runs(const std::vector<std::pair<Span, bool>>& runs) {
    const io::File& file = damaged_.file;
    Values::Batch batch;
    for (auto [value, sized] : runs) {
      if (value.offset + value.size > file.size() || value.size > UINT32_MAX) continue;
      const uint64_t room = value.size;
      if (!sized) {
        const uint64_t tail = std::min<uint64_t>(room, damaged_.head.page_size);
        value.size =
            room - tail + file.read(value.offset + room - tail, tail).bytes().find_last_not_of('\0') + 1;
      }
      hash::Sha256Stream digest;
      for (uint64_t done = 0; done < value.size; done += 4 * kMiB)
        digest.update(file.read(value.offset + done, std::min(4 * kMiB, value.size - done)).bytes());
      for (const uint64_t most = std::min(room, value.size + kMostOwnZeros); value.size <= most;
           ++value.size) {
        batch.add(digest.finish(), value);
        digest.update(Bytes("\0", 1));
      }
    }
    values_.add(std::move(batch));
  }

  const DamagedDatabase& damaged_;
  Values values_;
};

// Calls `on_record` for each that is wanted, with its value if there is one.
void join(const Wanted& wanted, const Values& values,
          const std::function<void(uint32_t tree, Bytes key, std::optional<Span>)>& on_record) {
  Values::Cursor value = values.cursor();
  for (Wanted::Cursor record = wanted.cursor(); !record.done(); record.next()) {
    const auto& [digest, tree, key] = record.entry();
    while (!value.done() && view(std::get<0>(value.entry())) < view(digest)) value.next();
    const bool found = !value.done() && std::get<0>(value.entry()) == digest;
    on_record(tree, key, found ? std::optional(std::get<1>(value.entry())) : std::nullopt);
  }
}

}  // namespace

void find_proven(const DamagedDatabase& damaged, const manifest::Reader& reader,
                 const manifest::Container& expected, Finds& finds) {
  Wanted wanted(damaged.run.runtime.io.tmp_dir);
  Wanted::Batch batch;
  for (const manifest::Tree& tree : reader.trees(expected)) {
    const auto index = static_cast<uint32_t>(finds.trees.size());
    finds.trees.push_back({tree.name, tree.flags});
    for (manifest::RecordReader records(reader, tree); !records.done(); records.next()) {
      batch.add(from_raw_bytes<hash::Sha256>(records.digest()), index, records.key());
      wanted.add_if_full(batch);
    }
  }
  wanted.add(std::move(batch));
  finds.due = expected.records;

  ValueSearch search(damaged);
  if (damaged.head.state == lmdb::Head::State::kWalkable) search.follow_trees();
  bool lacking = false;
  join(wanted, search.by_digest(),
       [&](uint32_t, Bytes, std::optional<Span> value) { lacking = lacking || !value; });
  if (lacking) search.scan();
  join(wanted, search.by_digest(), [&](uint32_t tree, Bytes key, std::optional<Span> value) {
    if (value) return finds.add(tree, key, *value);
    damaged.findings.blame(Cause::kNotSalvaged, finds.trees[tree].name, key);
  });
}

}  // namespace dsverify::recover
