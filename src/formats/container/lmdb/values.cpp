// The last step of a walk: the values that lie in overflow runs.
#include "formats/container/lmdb/walk_state.hpp"

namespace dsverify::lmdb {
namespace {

class OverflowRuns final : public container::Framing {
 public:
  explicit OverflowRuns(WalkState& state) : harvest_(state) {}

  Bytes tree_name(uint32_t tree) const override { return harvest_.state().tree(tree).name; }

  bool check_header(uint64_t offset, const container::Place& place, Bytes header) override {
    return harvest_.claim_run(place.tree, page_at(offset), place.size, header);
  }

  void note_loss(uint64_t offset, const container::Place& place, Loss loss) override {
    if (loss == Loss::kBroken) harvest_.faults().add({page_at(offset), "a page has one owner"});
    Tally& tally = harvest_.tally(place.tree);
    tally.loss = std::max(tally.loss, loss);
  }

  void deliver() override { harvest_.deliver(); }

 private:
  uint64_t page_at(uint64_t offset) const { return offset / harvest_.state().head.page_size; }

  Harvest harvest_;
};

}  // namespace

void read_values(WalkState& state) {
  container::read_places(state.pass, state.runs, [&] { return std::make_unique<OverflowRuns>(state); });
}

}  // namespace dsverify::lmdb
