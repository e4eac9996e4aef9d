#include "meaning/content/row_judge.hpp"

#include <algorithm>

#include "meaning/content/record_boxes.hpp"
#include "meaning/content/row_labels.hpp"
#include "meaning/infer/documents.hpp"
#include "meaning/profile/profiler.hpp"

namespace dsverify::content {

RowJudge::RowJudge(const Runtime& runtime, Decoding& decoding, const verify::Subject& subject,
                   verify::Loaded& loaded)
    : monitor_(runtime.io.monitor),
      decoding_(decoding),
      subject_(subject),
      loaded_(loaded),
      faults_(runtime.io.tmp_dir) {}

void RowJudge::join(container::WalkPlan& plan, const io::Source& /*file*/) {
  if (decoding_.asked) plan.visit = [this](std::span<const container::Value> values) { visit(values); };
}

void RowJudge::visit(std::span<const container::Value> values) {
  Ballot ballot;
  Faults::Batch faults;
  for (const container::Value& value : values) {
    if (monitor_.cancel) throw Cancelled();
    if (!decoding_.take(subject_.path, "", value.key, value.bytes).is_skipped)
      judge_row(value, ballot, faults);
  }
  faults_.add(std::move(faults));
  const std::lock_guard lock(mutex_);
  for (const auto& [column, more] : ballot) {
    Votes& votes = ballot_[column];
    votes = {votes.total + more.total, votes.loaded + more.loaded, votes.failed + more.failed};
  }
}

void RowJudge::judge_row(const container::Value& value, Ballot& ballot, Faults::Batch& faults) {
  using sample::Role;
  const std::vector<sample::Cell> cells = value.bytes.size() == value.size
                                              ? subject_.survey.container->cells_of(value.bytes)
                                              : std::vector{sample::Cell{Role::kUnread}};
  if (cells.empty()) return;

  sample::Sample row{sample::Sample::State::kLoaded};
  bool is_one_cell = false;
  bool failed = false;
  for (const sample::Cell& cell : cells) {
    if (cell.role == Role::kLabel || cell.role == Role::kUnreadLabel)
      take_label(value.key, cell, row, faults);
    if (!cell.may_load()) continue;
    is_one_cell = cell.column.empty();
    sample::Sample part = judge_cell(value.key, cell, ballot[std::string(cell.column)], faults);
    failed = failed || part.state == sample::Sample::State::kFailed;
    if (part.state == sample::Sample::State::kLoaded) row.join(std::move(part));
  }
  if (!is_one_cell) {
    ++ballot[""].total;
    ballot[""].loaded += row.tensors.empty() ? 0U : 1U;
  }
  if (row.tensors.empty()) {
    loaded_.not_decoded += failed ? 0 : 1;
    if (std::ranges::none_of(cells, &sample::Cell::may_load))
      faults.add("", value.key, Doubt::kUnlessNearlyAllLoad, rank_of(Cause::kNotDecoded), Reason::kLacksField,
                 "image");
    return;
  }
  if (const Remark complaint = decoding_.complaint_about(row.labels))
    faults.add("", value.key, Doubt::kNone, rank_of(Cause::kLabelRange), complaint.reason, complaint.detail);
  judge_boxes(value.key, cells, row, ballot[std::string(kVoteOnBoxes)], faults);
  if (decoding_.keep.labels) row.shown = labels_in_row(cells);
  decoding_.accept(subject_.path, "", value.key, row, loaded_);
}

void RowJudge::judge_boxes(Bytes key, const std::vector<sample::Cell>& cells, const sample::Sample& row,
                           Votes& votes, Faults::Batch& faults) {
  const auto add = [&](Doubt doubt, const std::optional<model::Flaw>& flaw) {
    if (flaw)
      faults.add(kVoteOnBoxes, key, doubt, rank_of(flaw->cause), flaw->remark.reason, flaw->remark.detail);
  };
  const BoxesOfRow boxes = BoxesOfRow::judge(cells, row.tensors[0]);
  votes.loaded += boxes.has_upright_ones ? 1 : 0;
  add(boxes.may_be_rotated ? Doubt::kUnlessSomeLoad : Doubt::kNone, boxes.flaw);
  add(Doubt::kNone, flaw_of_size(cells, row.tensors));
}

void RowJudge::take_label(Bytes key, const sample::Cell& cell, sample::Sample& row,
                          Faults::Batch& faults) const {
  const auto add = [&](Cause cause, const Remark& remark) {
    faults.add("", key, Doubt::kNone, rank_of(cause), remark.reason, remark.detail);
  };
  if (cell.role == sample::Role::kUnreadLabel)
    return decoding_.classes ? add(Cause::kNotDecoded, {Reason::kUnreadLabel}) : void();
  if (cell.label == sample::kNoLabel) return;
  row.labels.push_back(cell.label);
  if (cell.classes != 0 && static_cast<uint64_t>(cell.label) >= cell.classes)
    add(Cause::kUndeclaredLabel,
        Remark::of(Reason::kLabelPastClasses, {std::to_string(cell.label), std::to_string(cell.classes)}));
}

sample::Sample RowJudge::judge_cell(Bytes key, const sample::Cell& cell, Votes& votes,
                                    Faults::Batch& faults) {
  using enum sample::Sample::State;
  sample::Sample part = decoding_.loading.time([&] { return sample::load_cell(cell, decoding_.keep); });
  const auto add = [&](Doubt doubt, Cause cause, const Remark& remark) {
    faults.add(cell.column, key, doubt, rank_of(cause), remark.reason, remark.detail);
  };
  ++votes.total;
  if (part.state == kLoaded) {
    ++votes.loaded;
    decoding_.review({subject_.path, "", std::string(key)}, cell.column, part,
                     [&](Cause cause, const Remark& remark) { add(Doubt::kNone, cause, remark); });
  } else if (part.state == kFailed) {
    ++votes.failed;
    add(cell.role == sample::Role::kBytes ? Doubt::kMayBeChance : Doubt::kNone, Cause::kDecodeFailed,
        part.remark);
    decoding_.show_failure(subject_.path, key, part);
  } else if (part.state == kUnsupported) {
    add(Doubt::kNone, Cause::kNotDecoded, part.why_unsupported());
  } else if (part.state == kNoDecoder) {
    decoding_.accept(subject_.path, "", key, part, loaded_);
  } else {
    add(doubt_about(part.remark.reason, cell.column), Cause::kDecodeFailed,
        part.remark ? part.remark : Remark{Reason::kUnlikeTheOthers});
  }
  return part;
}

RowJudge::Doubt RowJudge::doubt_about(Reason impostor, Bytes column) {
  // An empty value often stands for an optional image.
  if (impostor == Reason::kNone || impostor == Reason::kEmpty) return Doubt::kUnlessMostAreImages;
  const bool failed_download =
      impostor == Reason::kWebPage || impostor == Reason::kXmlError || impostor == Reason::kLfsPointer;
  return failed_download && sample::names_an_image(column) ? Doubt::kNone : Doubt::kUnlessSomeLoad;
}

bool RowJudge::Votes::settle(Doubt doubt) const {
  // Fewer than one raw array in this many starts like an image by chance.
  constexpr uint64_t kOneRawArrayIn = 5;
  switch (doubt) {
    case Doubt::kNone: break;
    case Doubt::kMayBeChance: return loaded != 0 || kOneRawArrayIn * failed >= total;
    case Doubt::kUnlessSomeLoad: return loaded != 0;
    case Doubt::kUnlessNearlyAllLoad: return infer::is_nearly_all(loaded, total);
    case Doubt::kUnlessMostAreImages: return 2 * (loaded + failed) > total;
  }
  return true;
}

void RowJudge::conclude_decoding(const io::Source& /*file*/, const container::Walk& /*walk*/,
                                 FileFindings& findings) {
  for (auto cursor = faults_.cursor(); !cursor.done(); cursor.next()) {
    const auto& [column, key, doubt, rank, reason, detail] = cursor.entry();
    if (ballot_[column].settle(doubt))
      findings.blame(cause_of_rank(rank), "", key, 1, {reason, std::string(detail)});
  }
  if (Finding* labels = findings.find(Cause::kLabelRange)) labels->expected = decoding_.classes;
}

}  // namespace dsverify::content
