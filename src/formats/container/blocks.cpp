#include "formats/container/blocks.hpp"

#include <utility>

#include "formats/container/file_stream.hpp"

namespace dsverify::container {

void read_blocks(Pass& pass, const NextBlock& next) {
  const WalkPlan& plan = pass.plan();
  FileStream file(pass);
  bool sweeping = plan.whole != nullptr || !plan.extents.empty();
  if (sweeping && !plan.wanted) pass.file().context().monitor.bytes_planned += pass.file().size();
  std::optional<Block> due;
  bool ended = false;

  const auto next_task = [&]() -> parallel::Task {
    if (!due && !ended) due = next();
    if (due && due->offset > plan.last_offset) due.reset();
    ended = !due;
    if (sweeping && (ended || file.position() < due->offset)) {
      if (parallel::Task sweep = file.sweep_next()) return sweep;
      sweeping = false;
    }
    return ended ? parallel::Task() : std::exchange(due, std::nullopt)->read;
  };
  parallel::drain(next_task, {pass.readers(), io::kReadersOfASlowLink / 4});
}

}  // namespace dsverify::container
