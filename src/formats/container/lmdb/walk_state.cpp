#include "formats/container/lmdb/walk_state.hpp"

namespace dsverify::lmdb {

void Tally::add(const Tally& more) {
  branch_pages += more.branch_pages;
  leaf_pages += more.leaf_pages;
  overflow_pages += more.overflow_pages;
  entries += more.entries;
  skipped_runs = skipped_runs || more.skipped_runs;
  skipped_leaves = skipped_leaves || more.skipped_leaves;
  loss = std::max(loss, more.loss);
  for (size_t i = 0; i < sizes.size(); ++i) {
    disorder[i].add(more.disorder[i]);
    sizes[i] |= more.sizes[i];
  }
}

void Visit::write(Queue::Batch& batch) const {
  const Packed packed{.tree = tree,
                      .item_size = item_size,
                      .depth = depth,
                      .level = static_cast<uint8_t>(level),
                      .unchanged = unchanged,
                      .owner_misplaced = owner_misplaced,
                      .has_low = bounds.low.has_value(),
                      .has_high = bounds.high.has_value(),
                      .has_owner = owner.has_value()};
  batch.add(page, packed, bounds.low.value_or(""), bounds.high.value_or(""), owner.value_or(""));
}

Visit Visit::read(const Queue::Entry& entry) {
  const auto& [page, packed, low, high, owner] = entry;
  const auto text_if = [](bool present, Bytes text) { return present ? std::optional(text) : std::nullopt; };
  return {.page = page,
          .tree = packed.tree,
          .level = packed.level,
          .depth = packed.depth,
          .unchanged = packed.unchanged,
          .bounds = {text_if(packed.has_low, low), text_if(packed.has_high, high)},
          .owner = text_if(packed.has_owner, owner),
          .owner_misplaced = packed.owner_misplaced,
          .item_size = packed.item_size};
}

WalkState::WalkState(const io::Source& source, const Head& source_head, const WalkPlan& walk_plan)
    : file(source),
      head(source_head),
      plan(walk_plan),
      pass(file, plan),
      next_level(std::make_unique<Visit::Queue>(file.context().tmp_dir)),
      runs(file.context().tmp_dir),
      free_tree{"", head.meta.free, head.meta_page},
      trees{Tree{"", head.meta.main, head.meta_page, static_cast<bool>(plan.unchanged)}} {
  // These are the environment's flags. The free tree itself always has integer keys.
  free_tree.record.flags = tree_flag::kIntegerKey;
}

bool Harvest::in_range(uint64_t referrer, uint64_t first, uint64_t count) {
  const uint64_t last = state_.head.meta.last_page;
  if (first >= kFirstDataPage && first <= last && count <= last - first + 1) return true;
  faults_.add({referrer, "a page in use lies between the metas and the last page", last,
               first <= last && first >= kFirstDataPage ? first + count - 1 : first});
  return false;
}

void Harvest::claim(uint64_t first, uint64_t count) {
  if (!claims_.empty() && claims_.back().first + claims_.back().second == first) {
    claims_.back().second += count;
  } else {
    claims_.emplace_back(first, count);
  }
}

void Harvest::claim_free(uint64_t page) {
  claim(page, 1);
  free_pages_.push_back(page);
}

bool Harvest::claim_run(uint32_t tree, uint64_t page, uint64_t value_size, Bytes header_bytes) {
  const PageHeader header = PageHeader::read(state_.head.format, header_bytes);
  const uint64_t needed = state_.pages_needed(value_size);
  if (!faults_.expect(page, "a page stores its own number", page, header.number) ||
      !faults_.expect(page, "a long value starts on an overflow page", page_flag::kOverflow, header.flags)) {
    return false;
  }
  if (header.run_length < needed) {
    faults_.add({page, "an overflow run has the pages that its value needs", needed, header.run_length});
    return false;
  }
  if (!in_range(page, page, header.run_length)) return false;
  if (page + header.run_length > state_.whole_pages()) cut_ = true;
  claim(page, std::min<uint64_t>(header.run_length, state_.whole_pages() - page));
  tally(tree).overflow_pages += header.run_length;
  return true;
}

void Harvest::open_tree(const TreeRecord& record, uint64_t record_page, Visit root) {
  root.page = record.root;
  root.depth = record.depth;
  if (record.root != kNoPage || root.owner) return descend(record_page, root);
  if (!faults_.expect(record_page, "a tree without a root has no depth", 0, record.depth)) {
    lose_page(root, Loss::kBroken);
  }
}

void Harvest::descend(uint64_t referrer, const Visit& child) {
  if (child.level > kMaxDepth) {
    faults_.add({referrer, "a tree is at most 32 pages deep"});
    return lose_page(child, Loss::kBroken);
  }
  if (!in_range(referrer, child.page, 1)) return lose_page(child, Loss::kBroken);
  if (child.page >= state_.whole_pages()) return lose_page(child, Loss::kCut);
  child.write(visits_);
}

void Harvest::lose_page(const Visit& visit, Loss loss) {
  tally(visit.tree).loss = std::max(tally(visit.tree).loss, loss);
  if (loss == Loss::kCut) cut_ = true;
  if (visit.tree == kFreeTree) return;
  if (visit.owner) return batch_.add_range(visit.tree, *visit.owner, "", {RecordState::Kind::kLost, loss});
  // In another order, the page's keys could be anywhere among the bytewise ones.
  const bool bytewise = Order::of_keys(state_.tree(visit.tree).record, state_.head.format).bytewise();
  const Bounds bounds = bytewise ? visit.bounds : Bounds{};
  batch_.add_range(visit.tree, bounds.low.value_or(""), bounds.high.value_or(""),
                   {RecordState::Kind::kGap, loss});
}

void Harvest::trust_leaf(const Visit& leaf) {
  claim(leaf.page, 1);
  tally(leaf.tree).skipped_leaves = tally(leaf.tree).skipped_runs = true;
  if (!trusted_.empty() && trusted_.back().first == leaf.tree && leaf.bounds.low &&
      trusted_.back().second.high == leaf.bounds.low) {
    trusted_.back().second.high = leaf.bounds.high;
  } else {
    trusted_.emplace_back(leaf.tree, leaf.bounds);
  }
}

void Harvest::add_value(uint32_t tree, Bytes key, const RecordState& record, Bytes value) {
  const container::Value found{tree, state_.tree(tree).name, key, value.size(), value};
  // Duplicates are hashed whether they are wanted or not.
  const bool wanted =
      !state_.plan.wanted || state_.plan.wanted(round_down(record.offset, state_.head.page_size));
  return wanted ? batch_.add_value(found, record) : batch_.add_unvisited(found, record);
}

void Harvest::add_without_value(uint32_t tree, Bytes key, const RecordState& record) {
  if (record.loss == Loss::kCut) cut_ = true;
  batch_.add_record(tree, key, record);
}

void Harvest::add_run(uint64_t page, Bytes key, const container::Place& run) {
  runs_.add(state_.offset_of(page), run, key);
}

void Harvest::deliver() {
  for (const auto& [tree, bounds] : trusted_)
    batch_.add_range(tree, bounds.low.value_or(""), bounds.high.value_or(""), {RecordState::Kind::kTrusted});
  batch_.deliver();
  state_.next_level->add(std::move(visits_));
  state_.runs.add(std::move(runs_));

  const std::lock_guard lock(state_.mutex);
  state_.faults.add(faults_);
  for (const auto& [tree, tally] : tallies_) state_.tree(tree).tally.add(tally);
  for (const auto& [first, count] : claims_) state_.pages.claim(first, count);
  for (Tree& tree : named_trees_) state_.named_trees.push_back(std::move(tree));
  for (const uint64_t page : free_pages_) {
    state_.free_pages.claim(page, 1);
    if (page >= state_.whole_pages()) ++state_.free_pages_past_end;
  }
  state_.cut = state_.cut || cut_;
}

}  // namespace dsverify::lmdb
