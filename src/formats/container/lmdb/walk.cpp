#include "formats/container/lmdb/walk.hpp"

#include <climits>

#include "core/base/parallel.hpp"
#include "formats/container/lmdb/walk_state.hpp"

namespace dsverify::lmdb {
namespace {

constexpr size_t kVisitsPerTask = 64;
// Damage can lead to a page more than once on a level, and the rightful visit should be among
// those made. Together with the limit on depth, this bounds the work on a tree with cycles.
constexpr unsigned kMaxVisitsPerPage = 4;

// Reads the first visit's page, and those of the next that come with it. An extent that is mostly
// such pages is read whole and hashed now, so that the pass over the values can leave it out.
io::Chunk read_from(WalkState& state, std::span<const Visit> visits) {
  const uint64_t offset = state.offset_of(visits[0].page);
  const uint64_t extent = round_down(offset, hash::kExtentSize);
  const uint64_t extent_end = std::min(extent + hash::kExtentSize, state.plan.extents_length);
  const auto beyond = std::partition_point(visits.begin(), visits.end(), [&](const Visit& visit) {
    return state.offset_of(visit.page + 1) <= extent_end;
  });
  const auto pages = static_cast<uint64_t>(beyond - visits.begin());
  if (state.pass.extent_is_due(extent) && 2 * state.offset_of(pages) > extent_end - extent) {
    io::Chunk chunk = state.file.read(extent, hash::kExtentSize);
    state.pass.sweep_early(chunk);
    return chunk;
  }
  const auto apart = [&](const Visit& a, const Visit& b) {
    return b.page > a.page + 1 || state.extent_of(a.page) != state.extent_of(b.page);
  };
  const auto last = std::min(std::adjacent_find(visits.begin(), visits.end(), apart), visits.end() - 1);
  return state.file.read(offset, state.offset_of(last->page + 1) - offset);
}

void read_pages(WalkState& state, const std::vector<Visit::Queue::Entry>& encoded) {
  std::vector<Visit> visits;
  visits.reserve(encoded.size());
  for (const Visit::Queue::Entry& entry : encoded) visits.push_back(Visit::read(entry));
  Harvest harvest(state);
  std::vector<io::Chunk> chunks;
  const uint32_t page_size = state.head.page_size;
  for (auto visit = visits.begin(); visit != visits.end(); ++visit) {
    const uint64_t offset = state.offset_of(visit->page);
    if (chunks.empty() || offset >= chunks.back().end())
      chunks.push_back(read_from(state, {visit, visits.end()}));
    if (chunks.back().readable(offset, page_size)) {
      read_tree_page(*visit, chunks.back().slice(offset, page_size - state.head.checksum_size), harvest);
    } else {
      harvest.lose_page(*visit, Loss::kUnreadable);
    }
  }
  if (std::vector<hash::Job> jobs = harvest.hash_jobs(); !jobs.empty()) state.plan.kernel.run(jobs);
  harvest.deliver();
}

class Level {
 public:
  explicit Level(WalkState& state)
      : state_(state),
        visits_(
            std::exchange(state.next_level, std::make_unique<Visit::Queue>(state.file.context().tmp_dir))),
        cursor_(visits_->cursor()) {}

  bool done() const { return cursor_.done(); }

  // Never a part of an extent's visits.
  std::vector<Visit::Queue::Entry> take() {
    std::vector<Visit::Queue::Entry> taken;
    for (; !cursor_.done(); cursor_.next()) {
      const auto page = std::get<0>(cursor_.entry());
      if (taken.size() >= kVisitsPerTask && state_.extent_of(page) != state_.extent_of(previous_)) break;
      repeats_ = std::exchange(previous_, page) == page ? repeats_ + 1 : 1;
      if (repeats_ <= kMaxVisitsPerPage) {
        taken.push_back(cursor_.entry());
      } else {
        const Visit visit = Visit::read(cursor_.entry());
        Harvest harvest(state_);
        harvest.faults().add({visit.page, "a page has one owner"});
        harvest.lose_page(visit, Loss::kBroken);
        harvest.deliver();
      }
    }
    return taken;
  }

 private:
  WalkState& state_;
  std::unique_ptr<Visit::Queue> visits_;
  Visit::Queue::Cursor cursor_;
  uint64_t previous_ = 0;
  unsigned repeats_ = 0;
};

parallel::Width width_of_walk(const WalkState& state) {
  // Hashing short values is bound by the CPUs, and each reader holds thousands of them.
  constexpr unsigned kReadersOfShortValues = 4;
  const TreeRecord& main = state.head.meta.main;
  const bool hashes_short_values =
      state.plan.hash_records && !state.plan.unchanged && main.leaf_pages > main.overflow_pages;
  const unsigned most = hashes_short_values && state.file.local_path() ? kReadersOfShortValues : UINT_MAX;
  return {state.plan.visit ? 0 : std::min(most, state.file.readers()),
          std::min(most, io::kReadersOfASlowLink)};
}

void walk_trees(WalkState& state, const std::vector<uint32_t>& indexes) {
  Harvest roots(state);
  for (const uint32_t index : indexes) {
    const Tree& tree = state.tree(index);
    roots.open_tree(tree.record, tree.record_page, {.tree = index, .unchanged = tree.unchanged});
  }
  roots.deliver();
  while (!state.next_level->empty()) {
    Level level(state);
    // Most levels are a few pages, and --quick should not have to start threads for them.
    read_pages(state, level.take());
    if (level.done()) continue;
    parallel::drain(
        [&]() -> parallel::Task {
          if (level.done()) return {};
          return [&state, visits = level.take()] { read_pages(state, visits); };
        },
        width_of_walk(state));
  }
}

std::vector<uint32_t> adopt_named_trees(WalkState& state) {
  std::sort(state.named_trees.begin(), state.named_trees.end(), [](const Tree& a, const Tree& b) {
    return std::tie(a.name, a.record_page, a.record.root) < std::tie(b.name, b.record_page, b.record.root);
  });
  std::vector<uint32_t> indexes;
  for (Tree& tree : state.named_trees) {
    indexes.push_back(static_cast<uint32_t>(state.trees.size()));
    state.trees.push_back(std::move(tree));
  }
  return indexes;
}

// What DUPSORT counters mean differs between releases of liblmdb.
void check_counters(const Tree& tree, Faults& faults) {
  const TreeRecord& record = tree.record;
  const Tally& seen = tree.tally;
  if (record.has(tree_flag::kDupSort) || seen.loss != Loss::kNone || seen.skipped_leaves) return;
  faults.expect(tree.record_page, "a tree has the entries it counts", record.entries, seen.entries);
  faults.expect(tree.record_page, "a tree has the branch pages it counts", record.branch_pages,
                seen.branch_pages);
  faults.expect(tree.record_page, "a tree has the leaves it counts", record.leaf_pages, seen.leaf_pages);
  if (seen.skipped_runs) return;
  faults.expect(tree.record_page, "a tree has the overflow pages it counts", record.overflow_pages,
                seen.overflow_pages);
}

// Adds the tree's faults of order, unless it has integers of odd sizes. Says whether it could.
bool judge_order(const Tally& tally, Faults& faults) {
  constexpr unsigned kMixedSizes = 3;
  for (size_t i = 0; i < tally.sizes.size(); ++i) {
    if (tally.sizes[i] != kMixedSizes) faults.add(tally.disorder[i]);
  }
  return tally.sizes[0] != kMixedSizes && tally.sizes[1] != kMixedSizes;
}

Walk conclude(WalkState& state) {
  Walk result;
  state.pass.hand_over(result);
  result.cut = state.cut;
  result.structure = state.faults;
  result.structure.add(state.pages.conflicts());
  // After another fault, wrong counts are its consequence and no news.
  const bool sound = !result.structure;
  bool accounted = sound && !state.cut && state.free_tree.tally.loss == Loss::kNone;
  if (sound) check_counters(state.free_tree, result.structure);
  if (!judge_order(state.free_tree.tally, result.structure)) {
    result.structure.add({state.head.meta_page, "the free tree's keys are transaction ids"});
  }
  for (const Tree& tree : state.trees) {
    if (sound) check_counters(tree, result.structure);
    result.counted_all = result.counted_all && !tree.tally.skipped_leaves;
    accounted = accounted && !tree.tally.skipped_runs && tree.tally.loss == Loss::kNone;
    result.trees.push_back({.name = tree.name,
                            .flags = static_cast<uint16_t>(tree.record.flags & tree_flag::kAll),
                            .entries = tree.record.entries,
                            .repeats_keys = tree.record.has(tree_flag::kDupSort),
                            .loss = tree.tally.loss,
                            .order_known = judge_order(tree.tally, result.key_order)});
  }
  if (accounted) result.leaked_pages = state.head.meta.last_page + 1 - kFirstDataPage - state.pages.size();
  result.sound = !state.head.faults && !result.structure && !result.cut;
  result.pages = std::move(state.pages);
  result.free_pages = std::move(state.free_pages);
  return result;
}

}  // namespace

Walk walk(const io::Source& file, const Head& head, const WalkPlan& plan) {
  WalkState state(file, head, plan);
  walk_trees(state, {kFreeTree, kMainTree});
  walk_trees(state, adopt_named_trees(state));
  read_values(state);
  return conclude(state);
}

bool missing_pages_are_free(const io::Source& file, const Head& head) {
  const WalkPlan plan{};
  WalkState state(file, head, plan);
  walk_trees(state, {kFreeTree});
  return !state.cut && !state.pages.conflicts() &&
         state.whole_pages() + state.free_pages_past_end == head.meta.last_page + 1;
}

}  // namespace dsverify::lmdb
