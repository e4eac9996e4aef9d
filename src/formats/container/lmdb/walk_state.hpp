// What the tasks of one walk share, and what each gathers on its own. Private to the walk.
#pragma once

#include <deque>
#include <map>
#include <mutex>

#include "formats/container/lmdb/order.hpp"
#include "formats/container/lmdb/page_set.hpp"
#include "formats/container/lmdb/walk.hpp"
#include "formats/container/places.hpp"

namespace dsverify::lmdb {

constexpr uint32_t kMainTree = 0;
constexpr uint32_t kFreeTree = UINT32_MAX;

// What was seen of one tree.
struct Tally {
  uint64_t branch_pages = 0;
  uint64_t leaf_pages = 0;
  uint64_t overflow_pages = 0;
  uint64_t entries = 0;
  bool skipped_runs = false;    // so `overflow_pages` is a lower bound
  bool skipped_leaves = false;  // and so are the other counts
  Loss loss = Loss::kNone;
  // For keys and for duplicates. Sizes are bits: 1 for four bytes, 2 for eight, both for any other.
  std::array<Faults, 2> disorder{};
  std::array<unsigned, 2> sizes{};

  void add(const Tally& more);
};

struct Tree {
  std::string name;
  TreeRecord record;
  uint64_t record_page = 0;
  bool unchanged = false;
  Tally tally{};
};

// A page to be read, and what its position demands of it.
struct Visit {
  uint64_t page = 0;
  uint32_t tree = 0;
  uint16_t level = 1;
  uint16_t depth = 0;  // the level at which leaves belong
  bool unchanged = false;
  Bounds bounds{};
  // Set in a tree of duplicates: the key that they belong to.
  std::optional<Bytes> owner{};
  bool owner_misplaced = false;
  uint32_t item_size = 0;

  // Its fields of fixed size, other than the page.
  struct Packed {
    uint32_t tree;
    uint32_t item_size;
    uint16_t depth;
    uint8_t level;
    bool unchanged;
    bool owner_misplaced;
    bool has_low;
    bool has_high;
    bool has_owner;
  };
  // By page. The texts are the two bounds and the owner.
  using Queue = io::Sorter<uint64_t, Packed, std::string, std::string, std::string>;

  void write(Queue::Batch& batch) const;
  // The result points into `entry`.
  static Visit read(const Queue::Entry& entry);
};

struct WalkState {
  WalkState(const io::Source& source, const Head& source_head, const WalkPlan& walk_plan);

  Tree& tree(uint32_t index) { return index == kFreeTree ? free_tree : trees[index]; }
  uint64_t offset_of(uint64_t page) const { return page * head.page_size; }
  uint64_t extent_of(uint64_t page) const { return offset_of(page) / hash::kExtentSize; }
  uint64_t whole_pages() const { return file.size() / head.page_size; }
  uint64_t pages_needed(uint64_t value_size) const {
    return divide_up(head.format.header_size() + value_size + head.checksum_size, head.page_size);
  }
  bool unchanged(uint64_t offset, uint64_t size) const {
    return plan.unchanged && plan.unchanged(offset, size);
  }

  const io::Source& file;
  const Head& head;
  const WalkPlan& plan;
  container::Pass pass;
  std::unique_ptr<Visit::Queue> next_level;
  container::Places runs;  // the values on overflow pages, to be read once the trees are done

  // Tasks change these only in Harvest::deliver().
  std::mutex mutex;
  Tree free_tree;
  std::deque<Tree> trees;
  std::vector<Tree> named_trees;  // found, and not yet in `trees`
  PageSet pages;
  PageSet free_pages;
  Faults faults;
  uint64_t free_pages_past_end = 0;
  bool cut = false;
};

// One task's results, gathered without locks.
class Harvest {
 public:
  explicit Harvest(WalkState& state) : state_(state), batch_(state.pass) {}

  WalkState& state() const { return state_; }
  Faults& faults() { return faults_; }
  Tally& tally(uint32_t tree) { return tallies_[tree]; }

  // Whether `count` pages from `first` may be in use. If not, the fault is charged to `referrer`.
  bool in_range(uint64_t referrer, uint64_t first, uint64_t count);
  void claim(uint64_t first, uint64_t count);
  void claim_free(uint64_t page);
  // Checks an overflow run's header and claims its pages. False if the header is wrong.
  bool claim_run(uint32_t tree, uint64_t page, uint64_t value_size, Bytes header);

  // Starts on a tree's root. `root` has its tree, and its owner if it is one of duplicates.
  void open_tree(const TreeRecord& record, uint64_t record_page, Visit root);
  // Queues the page for the next level, or notes its loss.
  void descend(uint64_t referrer, const Visit& child);
  // Notes that the records below a page, or some of them, are out of reach.
  void lose_page(const Visit& visit, Loss loss);
  // Takes a leaf, its records and their runs as the manifest has them.
  void trust_leaf(const Visit& leaf);
  void add_named_tree(Tree tree) { named_trees_.push_back(std::move(tree)); }

  // `key` and `value` must last until deliver().
  void add_value(uint32_t tree, Bytes key, const RecordState& record, Bytes value);
  void add_without_value(uint32_t tree, Bytes key, const RecordState& record);
  void add_run(uint64_t page, Bytes key, const container::Place& run);

  // The jobs that hash the values, for the caller to run before deliver().
  std::vector<hash::Job> hash_jobs() { return batch_.hash_jobs(); }
  void deliver();

 private:
  WalkState& state_;
  Faults faults_;
  std::map<uint32_t, Tally> tallies_;
  std::vector<std::pair<uint64_t, uint64_t>> claims_;
  std::vector<uint64_t> free_pages_;
  std::vector<std::pair<uint32_t, Bounds>> trusted_;  // by tree
  std::vector<Tree> named_trees_;
  container::Batch batch_;
  Visit::Queue::Batch visits_;
  container::Places::Batch runs_;
  bool cut_ = false;
};

// The steps of a walk.
void read_tree_page(const Visit& visit, Bytes page, Harvest& harvest);
void read_free_list(uint64_t leaf, Bytes list, Harvest& harvest);
void read_values(WalkState& state);

}  // namespace dsverify::lmdb
