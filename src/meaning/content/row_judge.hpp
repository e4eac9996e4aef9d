// Loads records that have cells: the rows of a table, tf.Examples, and the like.
//
// A column that is declared to hold images has to load. One of plain bytes is judged by its other values:
// among images, one that is none has failed; among raw arrays, one that starts like an image has not.
#pragma once

#include <map>
#include <mutex>

#include "integrity/verify/judge.hpp"
#include "meaning/content/decoding.hpp"

namespace dsverify::content {

class RowJudge final : public verify::RecordJudge {
 public:
  RowJudge(const Runtime& runtime, Decoding& decoding, const verify::Subject& subject,
           verify::Loaded& loaded);

  void join(container::WalkPlan& plan, const io::Source& file) override;
  void conclude_decoding(const io::Source& file, const container::Walk& walk,
                         FileFindings& findings) override;
  // Its index, if it has one, is a file beside it: see shard_indexes.hpp.
  void conclude_layout(const io::Source&, const container::Walk&, FileFindings&) override {}

 private:
  // Why a value that does not load may be no fault.
  enum class Doubt : uint8_t {
    kNone,
    kMayBeChance,
    kUnlessSomeLoad,
    kUnlessMostAreImages,
    kUnlessNearlyAllLoad
  };
  // A column's values, or under the empty name the whole records.
  struct Votes {
    // Whether they make a fault of it.
    bool settle(Doubt doubt) const;

    uint64_t total = 0;
    uint64_t loaded = 0;
    uint64_t failed = 0;  // and started as an image does
  };
  using Ballot = std::map<std::string, Votes, std::less<>>;
  // No column has this name. The rows with upright boxes count as loaded under it.
  static constexpr Bytes kVoteOnBoxes = "\n";

  // The column, the key, the doubt, the cause's rank, and the remark.
  using Faults = io::Sorter<std::string, Bytes, Doubt, uint8_t, Reason, Bytes>;

  static Doubt doubt_about(Reason impostor, Bytes column);
  static void judge_boxes(Bytes key, const std::vector<sample::Cell>& cells, const sample::Sample& row,
                          Votes& votes, Faults::Batch& faults);
  void take_label(Bytes key, const sample::Cell& cell, sample::Sample& row, Faults::Batch& faults) const;
  void visit(std::span<const container::Value> values);
  void judge_row(const container::Value& value, Ballot& ballot, Faults::Batch& faults);
  sample::Sample judge_cell(Bytes key, const sample::Cell& cell, Votes& votes, Faults::Batch& faults);

  const Monitor& monitor_;
  Decoding& decoding_;
  const verify::Subject& subject_;
  verify::Loaded& loaded_;
  Faults faults_;
  std::mutex mutex_;
  Ballot ballot_;
};

}  // namespace dsverify::content
