// Loads records whose keys are file names. A name says what a value should be, and in a shard its stem says
// which sample it belongs to.
#pragma once

#include "integrity/verify/judge.hpp"
#include "meaning/content/decoding.hpp"
#include "meaning/content/half_samples.hpp"
#include "meaning/content/member_opening.hpp"

namespace dsverify::content {

class MemberJudge final : public verify::RecordJudge {
 public:
  MemberJudge(const Runtime& runtime, Decoding& decoding, const verify::Subject& subject,
              verify::Loaded& loaded)
      : runtime_(runtime),
        decoding_(decoding),
        subject_(subject),
        loaded_(loaded),
        faults_(runtime.io.tmp_dir),
        half_samples_(runtime.io.tmp_dir) {}

  void join(container::WalkPlan& plan, const io::Source& file) override;
  void conclude_decoding(const io::Source& file, const container::Walk& walk,
                         FileFindings& findings) override;
  // Its index, if it has one, is a file beside it: see shard_indexes.hpp.
  void conclude_layout(const io::Source&, const container::Walk&, FileFindings&) override {}

 private:
  using Members = std::vector<const container::Value*>;
  // The key, the cause's rank, and the remark.
  using Faults = io::Sorter<Bytes, uint8_t, Reason, Bytes>;

  void visit_shard(std::span<const container::Value> values);
  void visit_files(std::span<const container::Value> values);
  void judge_sample(const Members& members, Faults::Batch& faults);
  sample::Sample load_member(const container::Value& member, const Treatment& treatment,
                             Faults::Batch& faults);
  std::vector<int64_t> read_labels(const Members& members, Faults::Batch& faults);

  const Runtime& runtime_;
  Decoding& decoding_;
  const verify::Subject& subject_;
  verify::Loaded& loaded_;
  Faults faults_;
  HalfSamples half_samples_;
  std::atomic<bool> has_grouped_samples_ = false;
  const MemberOpener::Outer outer_{subject_, loaded_,
                                   [this](Bytes key, Cause cause, const Remark& remark) {
                                     faults_.add_one(key, rank_of(cause), remark.reason, remark.detail);
                                   },
                                   [this](container::Holds holds, std::span<const container::Value> values) {
                                     holds == container::Holds::kShard ? visit_shard(values)
                                                                       : visit_files(values);
                                   }};
  MemberOpener opener_{decoding_, outer_, subject_.format->holds};
};

}  // namespace dsverify::content
