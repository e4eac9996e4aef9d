// Takes down what a shard has to hand to merge().
#pragma once

#include <memory>

#include "core/findings/shard_details.hpp"
#include "meaning/content/decoding.hpp"

namespace dsverify::jobs {

class ShardNotes {
 public:
  // Once the inventory is taken. It hears of each finding for as long as it exists.
  ShardNotes(Run& run, const Options& options);
  ShardNotes(const ShardNotes&) = delete;
  ShardNotes& operator=(const ShardNotes&) = delete;
  ~ShardNotes() { run_.findings.on_finding = std::move(earlier_listener_); }

  std::shared_ptr<const ShardDetails> finish(const verify::Covered& covered,
                                             const content::Decoding& decoding,
                                             std::vector<PromisedTotal> totals);

 private:
  Run& run_;
  std::function<void(const Finding&)> earlier_listener_;
  Findings own_;
  ShardDetails details_;
};

}  // namespace dsverify::jobs
