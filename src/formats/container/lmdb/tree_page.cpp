// The rules for one branch or leaf. A page that breaks one is still followed as far as liblmdb would
// follow it, so that records which a reader gets right are not blamed.
#include "formats/container/lmdb/page.hpp"
#include "formats/container/lmdb/walk_state.hpp"

namespace dsverify::lmdb {
namespace {

using Kind = RecordState::Kind;

class TreePage {
 public:
  TreePage(const Visit& visit, Bytes page, Harvest& harvest)
      : visit_(visit),
        page_(page),
        harvest_(harvest),
        state_(harvest.state()),
        format_(state_.head.format),
        tree_(state_.tree(visit.tree).record),
        tally_(harvest.tally(visit.tree)),
        order_(visit.owner ? Order::of_duplicates(tree_, format_) : Order::of_keys(tree_, format_)),
        unchanged_(visit.unchanged && state_.unchanged(state_.offset_of(visit.page), state_.head.page_size)) {
  }

  void read() {
    const PageHeader header = PageHeader::read(format_, page_);
    const PageKind leaf_kind = visit_.owner ? duplicates_kind() : PageKind::kLeaf;
    const PageKind due = visit_.level < visit_.depth ? PageKind::kBranch : leaf_kind;
    const bool in_place =
        expect("a page stores its own number", visit_.page, header.number) &&
        expect("a page is a branch or a leaf as its depth requires", flags_of(due), header.flags) &&
        (due == PageKind::kBranch || expect("leaves lie at the tree's depth", visit_.depth, visit_.level));
    const std::optional<PageKind> kind = kind_of(header);
    if (kind != PageKind::kBranch && kind != leaf_kind) return harvest_.lose_page(visit_, Loss::kBroken);

    std::vector<Node> nodes;
    nodes.reserve(page_.size() / 64);
    const bool branch = kind == PageKind::kBranch;
    Faults node_faults;
    const bool complete = read_nodes(format_, page_, branch ? PageKind::kBranch : leaf_kind, visit_.item_size,
                                     visit_.page, nodes, node_faults);
    const std::span<const Node> keyed = std::span(nodes).subspan(branch && !nodes.empty() ? 1 : 0);
    const auto belongs = [&](const Node& node) { return visit_.bounds.contain(node.key, order_); };
    // With a wrong header and none of the right keys, it is another page's bytes, or none's.
    if (!in_place && (!complete || std::none_of(keyed.begin(), keyed.end(), belongs))) {
      return harvest_.lose_page(visit_, Loss::kBroken);
    }
    harvest_.faults().add(node_faults);
    if (!complete) harvest_.lose_page(visit_, Loss::kBroken);
    if (!branch && may_trust() &&
        std::all_of(nodes.begin(), nodes.end(), [&](const Node& node) { return is_unchanged(node); })) {
      for (const Node& node : nodes) {
        if (node.flags != 0) harvest_.claim(format_.word(node.data, 0), state_.pages_needed(node.number));
      }
      return harvest_.trust_leaf(visit_);
    }
    harvest_.claim(visit_.page, 1);
    const bool in_order = check_order(keyed, visit_.bounds, order_, visit_.owner.has_value(), !branch);
    if (branch) return read_branch(nodes);

    if (!visit_.owner) {
      ++tally_.leaf_pages;
      tally_.entries += nodes.size();
    }
    for (const Node& node : nodes) {
      const bool misplaced = visit_.owner_misplaced || (!in_order && !belongs(node));
      if (visit_.owner) {
        add_duplicate(*visit_.owner, node, misplaced);
      } else {
        read_entry(node, misplaced);
      }
    }
  }

 private:
  bool expect(std::string_view rule, uint64_t expected, uint64_t actual) {
    return harvest_.faults().expect(visit_.page, rule, expected, actual);
  }
  void fault(std::string_view rule, uint64_t actual) {
    harvest_.faults().add({visit_.page, rule, std::nullopt, actual});
  }

  bool may_trust() const {
    return state_.plan.trust_ranges && unchanged_ && order_.bytewise() && !tree_.has(tree_flag::kDupSort);
  }

  // Of a node in an unchanged leaf.
  bool is_unchanged(const Node& node) const {
    return node.flags == 0 ||
           (node.flags == node_flag::kOverflow && format_.word(node.data, 0) < state_.whole_pages() &&
            state_.unchanged(state_.offset_of(format_.word(node.data, 0)),
                             format_.header_size() + node.number));
  }

  // A leaf that cannot point anywhere need not even be read.
  bool is_unchanged(const Visit& child) const {
    return child.level == child.depth && tree_.overflow_pages == 0 &&
           (child.tree != kMainTree || !state_.plan.has_named_trees) &&
           state_.unchanged(state_.offset_of(child.page), state_.head.page_size);
  }

  PageKind duplicates_kind() const {
    return tree_.has(tree_flag::kDupFixed) ? PageKind::kPacked : PageKind::kLeaf;
  }

  bool check_order(std::span<const Node> nodes, const Bounds& bounds, const Order& order, bool duplicates,
                   bool leaf) {
    if (nodes.empty()) return true;
    const size_t which = duplicates ? 1 : 0;
    if (order.integers() && leaf) {
      for (const Node& node : nodes)
        tally_.sizes[which] |= node.key.size() == 4 ? 1U : node.key.size() == 8 ? 2U : 3U;
    }
    const auto stalls = [&](const Node& a, const Node& b) { return !order.less(a.key, b.key); };
    if (std::adjacent_find(nodes.begin(), nodes.end(), stalls) != nodes.end()) {
      tally_.disorder[which].add({visit_.page, "keys rise within a page"});
      return false;
    }
    if (bounds.contain(nodes.front().key, order) && bounds.contain(nodes.back().key, order)) return true;
    tally_.disorder[which].add({visit_.page, "keys lie between the separators above them"});
    return false;
  }

  void read_branch(const std::vector<Node>& nodes) {
    if (!visit_.owner) ++tally_.branch_pages;
    if (nodes.size() < 2 && visit_.tree != kFreeTree)
      fault("a branch has at least two children", nodes.size());
    for (size_t i = 0; i < nodes.size(); ++i) {
      Visit child = visit_;
      child.page = nodes[i].number;
      child.unchanged = unchanged_;
      ++child.level;
      if (i > 0) child.bounds.raise_low(nodes[i].key, order_);
      if (i + 1 < nodes.size()) child.bounds.lower_high(nodes[i + 1].key, order_);
      if (may_trust() && is_unchanged(child)) {
        harvest_.trust_leaf(child);
      } else {
        harvest_.descend(visit_.page, child);
      }
    }
  }

  bool allowed_here(unsigned flags) const {
    switch (flags) {
      case 0:
      case node_flag::kOverflow: return true;
      case node_flag::kTree: return visit_.tree == kMainTree;
      case node_flag::kDuplicates:
      case node_flag::kDuplicates | node_flag::kTree: return tree_.has(tree_flag::kDupSort);
      default: return false;
    }
  }

  void read_entry(const Node& node, bool misplaced) {
    if (node.key.empty()) fault("a key is not empty", 0);
    if (!allowed_here(node.flags)) fault("a node's flags suit its tree", node.flags);
    const unsigned flags = node.flags & node_flag::kAll;
    if (!allowed_here(flags) ||
        ((flags & node_flag::kTree) != 0 &&
         !expect("a tree's record has a fixed size", format_.tree_record_size(), node.number))) {
      return lose(node, Loss::kBroken);
    }
    switch (flags) {
      case 0: return read_inline(node, misplaced);
      case node_flag::kOverflow: return read_reference(node, misplaced);
      case node_flag::kTree: return read_named_tree(node);
      case node_flag::kDuplicates: return read_sub_page(node, misplaced);
      default: return read_duplicates_tree(node, misplaced);
    }
  }

  void lose(const Node& node, Loss loss) {
    tally_.loss = std::max(tally_.loss, loss);
    if (visit_.tree == kFreeTree) return harvest_.lose_page(visit_, loss);
    harvest_.add_without_value(visit_.tree, node.key, {Kind::kLost, loss});
  }

  RecordState located(Bytes value, bool misplaced) const {
    return {.misplaced = misplaced,
            .size = value.size(),
            .offset = state_.offset_of(visit_.page) + static_cast<uint64_t>(value.data() - page_.data())};
  }

  // Duplicates are matched to the manifest's by digest, so they are hashed even where unchanged.
  bool may_skip(uint64_t offset, uint64_t size) const {
    return !tree_.has(tree_flag::kDupSort) &&
           (!state_.pass.wanted(offset) || (unchanged_ && state_.unchanged(offset, size)));
  }

  void read_inline(const Node& node, bool misplaced) {
    if (visit_.tree == kFreeTree) return read_free_list(visit_.page, node.data, harvest_);
    RecordState record = located(node.data, misplaced);
    if (!may_skip(record.offset, 0)) return harvest_.add_value(visit_.tree, node.key, record, node.data);
    record.kind = Kind::kUnchanged;
    harvest_.add_without_value(visit_.tree, node.key, record);
  }

  void read_reference(const Node& node, bool misplaced) {
    const uint64_t page = format_.word(node.data, 0);
    const uint64_t pages = state_.pages_needed(node.number);
    if (!harvest_.in_range(visit_.page, page, pages)) return lose(node, Loss::kBroken);
    const uint64_t start = state_.offset_of(page);
    const size_t header = format_.header_size();
    if (start + header + node.number > state_.file.size()) return lose(node, Loss::kCut);

    const auto size = static_cast<uint32_t>(node.number);
    if (visit_.tree == kFreeTree) {
      const io::Chunk run = state_.file.read(start, header + size);
      if (!run.whole()) return lose(node, Loss::kUnreadable);
      if (!harvest_.claim_run(kFreeTree, page, size, run.bytes())) return lose(node, Loss::kBroken);
      read_free_list(page, run.bytes().substr(header), harvest_);
    } else if (may_skip(start, pages * state_.head.page_size)) {
      tally_.skipped_runs = true;
      harvest_.claim(page, pages);
      harvest_.add_without_value(
          visit_.tree, node.key,
          {.kind = Kind::kUnchanged, .misplaced = misplaced, .size = size, .offset = start + header});
    } else {
      harvest_.add_run(page, node.key,
                       {size, visit_.tree, static_cast<uint16_t>(header), static_cast<uint16_t>(misplaced)});
    }
  }

  void read_named_tree(const Node& node) {
    Bytes name = node.key;
    if (format_.is_10() && name.size() > 1 && name.ends_with('\0')) name.remove_suffix(1);
    if (name.empty()) return;
    harvest_.add_named_tree(
        {std::string(name), TreeRecord::read(format_, node.data), visit_.page, unchanged_});
  }

  void read_duplicates_tree(const Node& node, bool misplaced) {
    const TreeRecord record = TreeRecord::read(format_, node.data);
    harvest_.open_tree(
        record, visit_.page,
        {.tree = visit_.tree, .owner = node.key, .owner_misplaced = misplaced, .item_size = record.pad});
  }

  void read_sub_page(const Node& node, bool misplaced) {
    if (node.data.size() < format_.header_size()) {
      fault("a sub-page has a header", node.data.size());
      return lose(node, Loss::kBroken);
    }
    const PageHeader header = PageHeader::read(format_, node.data);
    expect("a sub-page is flagged as one", flags_of(duplicates_kind()) | page_flag::kSubPage,
           header.flags & ~uint64_t{page_flag::kDirty});
    std::vector<Node> duplicates;
    if (kind_of(header) != duplicates_kind() ||
        !read_nodes(format_, node.data, duplicates_kind(), header.item_size, visit_.page, duplicates,
                    harvest_.faults())) {
      return lose(node, Loss::kBroken);
    }
    check_order(duplicates, {}, Order::of_duplicates(tree_, format_), true, true);
    for (const Node& duplicate : duplicates) add_duplicate(node.key, duplicate, misplaced);
  }

  // A duplicate is stored as a key with no value.
  void add_duplicate(Bytes key, const Node& node, bool misplaced) {
    if (node.flags != 0) fault("a duplicate has no flags", node.flags);
    harvest_.add_value(visit_.tree, key, located(node.key, misplaced), node.key);
  }

  const Visit& visit_;
  Bytes page_;
  Harvest& harvest_;
  WalkState& state_;
  const Format& format_;
  const TreeRecord& tree_;
  Tally& tally_;
  Order order_;
  bool unchanged_;
};

}  // namespace

void read_tree_page(const Visit& visit, Bytes page, Harvest& harvest) {
  TreePage(visit, page, harvest).read();
}

void read_free_list(uint64_t leaf, Bytes list, Harvest& harvest) {
  const Format& format = harvest.state().head.format;
  const uint64_t words = list.size() / format.word_size;
  if (words == 0 || format.word(list, 0) >= words)
    return harvest.faults().add({leaf, "a free list fits its value"});
  // Backwards, so that the pages rise and adjacent ones make one claim.
  uint64_t previous = 0;
  for (uint64_t i = format.word(list, 0); i > 0; --i) {
    const uint64_t page = format.word(list, i * format.word_size);
    if (!harvest.in_range(leaf, page, 1)) return;
    if (page <= previous) return harvest.faults().add({leaf, "a free list descends", std::nullopt, page});
    harvest.claim_free(page);
    previous = page;
  }
}

}  // namespace dsverify::lmdb
