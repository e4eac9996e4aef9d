#include "content/member_judge.hpp"

#include "content/profiler.hpp"
#include "io/path.hpp"
#include "sample/impostor.hpp"
#include "sample/members.hpp"

namespace dsverify::content {
namespace {

using container::Value;
using sample::Sample;

void add_fault(auto& faults, const Value& member, Cause cause, const Remark& remark) {
  faults.add(member.key, rank_of(cause), remark.reason, remark.detail);
}

void join(Sample& whole, Sample part) {
  std::move(part.tensors.begin(), part.tensors.end(), std::back_inserter(whole.tensors));
  whole.labels.insert(whole.labels.end(), part.labels.begin(), part.labels.end());
  whole.fingerprint += part.fingerprint;
  if (whole.format.empty()) whole.format = std::move(part.format);
}

}  // namespace

container::Visitor MemberJudge::visitor() {
  if (!decoding_.asked) return {};
  return [this](std::span<const Value> values) { visit(values); };
}

void MemberJudge::visit(std::span<const Value> values) {
  Faults::Batch faults;
  Members members;
  const Value* intruder = nullptr;
  for (const Value& value : values) {
    const std::optional<Bytes> stem = sample::stem_of_member(value.key);
    if (!stem) {
      if (sample::is_hidden_in_folder(value.key)) intruder = &value;
      continue;
    }
    if (!members.empty() && stem != sample::stem_of_member(members[0]->key))
      judge_sample(std::exchange(members, {}), faults);
    if (!members.empty() && intruder != nullptr)
      add_fault(faults, *intruder, Cause::kDecodeFailed, {Reason::kSplitsSample});
    intruder = nullptr;
    members.push_back(&value);
  }
  if (!members.empty()) judge_sample(members, faults);
  faults_.add(std::move(faults));
}

void MemberJudge::judge_sample(const Members& members, Faults::Batch& faults) {
  if (members.size() > 1) has_grouped_samples_ = true;
  Sample whole{Sample::State::kLoaded};
  whole.labels = read_labels(members, faults);
  std::optional<Bytes> first_image;
  std::set<std::string> seen;
  for (const Value* member : members) {
    if (monitor_.cancel) throw Cancelled();
    // Loaders put extensions in lower case.
    if (!seen.insert(ascii_lower(member->key)).second)
      add_fault(faults, *member, Cause::kDecodeFailed, {Reason::kRepeatedMember});
    Sample part = load_member(*member, faults);
    if (part.state != Sample::State::kLoaded) continue;
    if (!first_image) first_image = member->key;
    join(whole, std::move(part));
  }
  if (first_image) decoding_.accept(path_, "", first_image, whole, loaded_);
}

// Counts or blames what does not load.
Sample MemberJudge::load_member(const Value& member, Faults::Batch& faults) {
  const std::string extension = io::extension_of(member.key);
  const bool at_hand = member.bytes.size() == member.size;
  if (extension == "json" && at_hand) {
    if (const std::optional<Reason> fault = sample::fault_of_json_member(member.bytes))
      add_fault(faults, member, Cause::kDecodeFailed, {*fault});
  }
  if (extension == "json" || extension == "txt" || sample::is_label_member(member.key)) return {};

  const bool image_due = sample::has_image_extension(member.key);
  Sample part = decoding_.loading.time([&] {
    if (!at_hand) return Sample::too_large();
    return image_due ? sample::load_image_file(member.key, member.bytes, decoding_.keep)
                     : sample::load_value(member.bytes, decoding_.keep);
  });
  if (part.state == Sample::State::kLoaded) {
    if (part.remark) add_fault(faults, member, Cause::kOddSample, part.remark);
    if (const Remark complaint = decoding_.complaint_about(part.labels))
      add_fault(faults, member, Cause::kLabelRange, complaint);
  } else if (image_due && part.state == Sample::State::kFailed) {
    add_fault(faults, member, Cause::kDecodeFailed, part.remark);
  } else {
    ++loaded_.not_decoded;
    if (part.state == Sample::State::kUnsupported && (image_due || at_hand))
      add_fault(faults, member, Cause::kNotDecoded, part.why_unsupported());
    decoding_.accept(path_, "", member.key, part, loaded_);
  }
  return part;
}

// Away from an image, a .cls file may be anything, such as a LaTeX class.
std::vector<int64_t> MemberJudge::read_labels(const Members& members, Faults::Batch& faults) {
  std::vector<int64_t> labels;
  const bool has_image = std::any_of(members.begin(), members.end(), [](const Value* member) {
    return sample::has_image_extension(member->key);
  });
  for (const Value* member : members) {
    if (!sample::is_label_member(member->key)) continue;
    const std::optional<int64_t> label = sample::read_label_member(member->bytes);
    if (!label && has_image) add_fault(faults, *member, Cause::kDecodeFailed, {Reason::kNoInteger});
    if (!label) continue;
    labels.push_back(*label);
    if (const Remark complaint = decoding_.complaint_about({*label}))
      add_fault(faults, *member, Cause::kLabelRange, complaint);
  }
  return labels;
}

void MemberJudge::conclude_decoding(const io::Source& /*file*/, const container::Walk& /*walk*/,
                                    FileFindings& findings) {
  for (auto cursor = faults_.cursor(); !cursor.done(); cursor.next()) {
    const auto& [key, rank, reason, detail] = cursor.entry();
    findings.blame(cause_of_rank(rank), "", key, 1, {reason, std::string(detail)});
  }
  if (Finding* labels = findings.find(Cause::kLabelRange)) labels->expected = decoding_.classes;
  if (decoding_.profiler != nullptr && has_grouped_samples_) decoding_.profiler->add_layout("WebDataset");
}

}  // namespace dsverify::content
