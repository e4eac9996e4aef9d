// Without a manifest, a stray leaf may be stale, or of another tree. It is believed only about keys
// that a tree has lost, and a page on the free list only if the others fall short.
#include <deque>

#include "formats/container/lmdb/diagnosis.hpp"
#include "operations/recover/edit/finds.hpp"

namespace dsverify::recover {
namespace {

using lmdb::Span;

enum class Rank : uint8_t { kReached, kValueLost, kStray, kFree };
enum class Stored : uint8_t { kInLeaf, kInRun };

// After the tree and the key, the likeliest version sorts first: by its rank, and then by its age.
using Versions = io::Sorter<uint32_t, Bytes, Rank, uint64_t, Span, Stored>;

// Later pages are likelier to be newer.
uint64_t age_of(uint64_t page) { return UINT64_MAX - page; }

class Search {
 public:
  Search(const DamagedDatabase& damaged, Finds& finds)
      : damaged_(damaged), finds_(finds), versions_(damaged.run.runtime.io.tmp_dir) {}

  void run() {
    if (damaged_.head.state == lmdb::Head::State::kWalkable) {
      follow("", damaged_.head);
    } else {
      finds_.trees.emplace_back();
      gaps_.emplace_back().emplace("", "");
    }
    if (!gaps_[0].empty()) follow_stray_trees();
    if (std::any_of(gaps_.begin(), gaps_.end(), [](const Gaps& gaps) { return !gaps.empty(); }))
      gather_strays();
    uint64_t live = 0;
    choose(false, [&](uint32_t, Bytes, std::optional<Span> value) { live += value ? 1U : 0U; });
    choose(!finds_.due || live < *finds_.due, [&](uint32_t tree, Bytes key, std::optional<Span> value) {
      if (value) return finds_.add(tree, key, *value);
      damaged_.findings.blame(Cause::kNotSalvaged, finds_.trees[tree].name, key);
    });
  }

 private:
  // From a key up to a limit, or to the end if that is empty.
  using Gaps = std::map<std::string, std::string, std::less<>>;

  // Adds the head's main tree as `name`, and the trees in it.
  void follow(const std::string& name, const lmdb::Head& head) {
    lmdb::Walk& walk = walks_.emplace_back(lmdb::walk(damaged_.file, head, {damaged_.run.runtime.kernel}));
    lmdb::diagnose(damaged_.file, head, walk);
    zeros_from_ = std::min(zeros_from_, walk.damage.zeros_from);
    const auto first = static_cast<uint32_t>(finds_.trees.size());
    // A changed key is kept as it reads.
    if (walk.key_order) damaged_.findings.note(Cause::kKeyOrder) = walk.notes.at(Cause::kKeyOrder);
    for (const container::Tree& tree : walk.trees) {
      const std::string& tree_name = tree.name.empty() ? name : tree.name;
      finds_.trees.push_back({tree_name, tree.flags});
      gaps_.emplace_back();
      // A named tree is itself an entry of the main one.
      if (finds_.due || tree_name.empty())
        finds_.due = finds_.due.value_or(0) + tree.entries - (tree_name.empty() ? 0 : 1);
    }
    Versions::Batch batch;
    for (container::RecordCursor cursor(*walk.records); !cursor.done(); cursor.next()) {
      const container::RecordState record = cursor.state();
      if (record.kind == container::RecordState::Kind::kGap) {
        gaps_[first + cursor.tree()].emplace(cursor.key(), cursor.gap_limit());
        continue;
      }
      const bool read = record.kind == container::RecordState::Kind::kRead && !record.suspect;
      batch.add(first + cursor.tree(), cursor.key(), read ? Rank::kReached : Rank::kValueLost, 0,
                {record.offset, record.size}, Stored::kInLeaf);
      versions_.add_if_full(batch);
    }
    versions_.add(std::move(batch));
  }

  bool is_free(uint64_t page) const { return !walks_.empty() && walks_[0].free_pages.contains(page); }
  bool is_reached(uint64_t page) const {
    return !is_free(page) && std::any_of(walks_.begin(), walks_.end(),
                                         [&](const lmdb::Walk& walk) { return walk.pages.contains(page); });
  }

  bool in_gap(uint32_t tree, Bytes key) const {
    const auto after = gaps_[tree].upper_bound(key);
    return after != gaps_[tree].begin() &&
           (std::prev(after)->second.empty() || key < std::prev(after)->second);
  }

  // Named trees whose entries in the main one were cut off from its root.
  void follow_stray_trees() {
    std::mutex mutex;
    std::map<std::string, std::pair<std::pair<bool, uint64_t>, lmdb::TreeRecord>> likeliest;
    lmdb::scan(damaged_.file, damaged_.head, [&](const lmdb::ScannedPart& part) {
      const std::lock_guard lock(mutex);
      for (const lmdb::ScannedLeaf& leaf : part.leaves) {
        for (const auto& [name, record] : leaf.trees) {
          const std::pair standing(!is_free(leaf.page), leaf.page);
          if (!name.empty() && in_gap(0, name) && likeliest[name].first < standing)
            likeliest[name] = {standing, record};
        }
      }
    });
    for (const auto& [name, found] : likeliest) {
      lmdb::Head head = damaged_.head;
      head.meta.main = found.second;
      head.meta.free = {};
      follow(name, head);
    }
  }

  // A named tree before the main one, which seldom has records beside them. None if two could have it.
  std::optional<uint32_t> tree_that_lost(Bytes key) const {
    std::optional<uint32_t> found;
    for (uint32_t tree = 1; tree < gaps_.size(); ++tree) {
      if (in_gap(tree, key) && std::exchange(found, tree)) return std::nullopt;
    }
    return found || !in_gap(0, key) ? found : 0;
  }

  // Where the free tree is lost, its leaves are strays too: a transaction's id, and a count of pages before
  // them.
  bool is_free_list(const lmdb::ScannedLeaf::Entry& entry) const {
    const lmdb::Format& format = damaged_.head.format;
    const size_t word = format.word_size;
    if (entry.key.size() != word || format.word(entry.key, 0) > UINT32_MAX || entry.value.size < word ||
        entry.value.size % word != 0)
      return false;
    const io::Chunk start = damaged_.file.read(entry.value.offset, word);
    return start.bytes().size() < word || format.word(start.bytes(), 0) == entry.value.size / word - 1;
  }

  void gather_strays() {
    lmdb::scan(damaged_.file, damaged_.head, [&](const lmdb::ScannedPart& part) {
      Versions::Batch batch;
      for (const lmdb::ScannedLeaf& leaf : part.leaves) {
        if (is_reached(leaf.page) || leaf.entries.empty() || is_free_list(leaf.entries.back())) continue;
        for (const lmdb::ScannedLeaf::Entry& entry : leaf.entries) {
          const std::optional<uint32_t> tree = entry.key.empty() ? std::nullopt : tree_that_lost(entry.key);
          // Without its key, a page of duplicates looks like keys that have no values.
          if (!tree ||
              (entry.value.size == 0 && (finds_.trees[*tree].flags & lmdb::tree_flag::kDupSort) != 0))
            continue;
          batch.add(*tree, entry.key, is_free(leaf.page) ? Rank::kFree : Rank::kStray, age_of(leaf.page),
                    entry.value, entry.in_run ? Stored::kInRun : Stored::kInLeaf);
        }
      }
      versions_.add(std::move(batch));
    });
  }

  // For each key, the values of its likeliest version; or that it is lost.
  void choose(bool free_pages_too,
              const std::function<void(uint32_t, Bytes, std::optional<Span>)>& on_record) const {
    std::optional<std::pair<uint32_t, std::string>> record;
    std::pair<Rank, uint64_t> best;
    for (Versions::Cursor cursor = versions_.cursor(); !cursor.done(); cursor.next()) {
      const auto& [tree, key, rank, age, value, stored] = cursor.entry();
      if (!record || record->first != tree || record->second != key) {
        record.emplace(tree, key);
        best = {rank, age};
      } else if (std::pair(rank, age) != best ||
                 (finds_.trees[tree].flags & lmdb::tree_flag::kDupSort) == 0) {
        continue;
      }
      if (rank == Rank::kFree && !free_pages_too) continue;
      const bool whole = rank != Rank::kValueLost && value.offset + value.size <= zeros_from_ &&
                         (stored == Stored::kInLeaf || lmdb::is_in_run(damaged_.file, damaged_.head, value));
      on_record(tree, key, whole ? std::optional(value) : std::nullopt);
    }
  }

  const DamagedDatabase& damaged_;
  Finds& finds_;
  std::deque<lmdb::Walk> walks_;
  std::vector<Gaps> gaps_;  // for each tree
  Versions versions_;
  uint64_t zeros_from_ = UINT64_MAX;
};

}  // namespace

void find_unproven(const DamagedDatabase& damaged, Finds& finds) { Search(damaged, finds).run(); }

}  // namespace dsverify::recover
