#include "meaning/content/member_judge.hpp"

#include "core/io/path.hpp"
#include "formats/media/sample/impostor.hpp"
#include "formats/media/sample/members.hpp"
#include "meaning/content/archive_labels.hpp"
#include "meaning/profile/profiler.hpp"

namespace dsverify::content {
namespace {

using container::Value;
using sample::Sample;

void add_fault(auto& faults, const Value& member, Cause cause, const Remark& remark) {
  faults.add(member.key, rank_of(cause), remark.reason, remark.detail);
}

bool has_sample(std::span<const Value* const> members) {
  return std::ranges::any_of(members,
                             [](const Value* member) { return container::is_named_as_sample(member->key); });
}

void check_json(auto& faults, const Value& member, sample::JsonRules rules) {
  if (io::extension_of(member.key) != "json" || member.bytes.size() != member.size) return;
  if (const Remark fault = sample::fault_of_json_member(member.bytes, rules))
    add_fault(faults, member, Cause::kDecodeFailed, fault);
}

}  // namespace

void MemberJudge::join(container::WalkPlan& plan, const io::Source& file) {
  opener_.join(plan, file, *subject_.survey.container);
}

void MemberJudge::visit_files(std::span<const Value> values) {
  Faults::Batch faults;
  for (const Value& value : values) {
    if (runtime_.io.monitor.cancel) throw Cancelled();
    const Treatment treatment = decoding_.take(subject_.path, "", value.key, value.bytes);
    if (sample::is_macos_metadata(value.key) || treatment.is_skipped) continue;
    check_json(faults, value, sample::JsonRules::kOnlyWhole);
    if (Sample loaded = load_member(value, treatment, faults); loaded.state == Sample::State::kLoaded) {
      decoding_.accept(subject_.path, "", value.key, loaded, loaded_);
    }
  }
  faults_.add(std::move(faults));
}

void MemberJudge::visit_shard(std::span<const Value> values) {
  Faults::Batch faults;
  HalfSamples::Candidates::Batch halves;
  Members members;
  const auto end_sample = [&] {
    half_samples_.note(members, halves);
    judge_sample(members, faults);
    members.clear();
  };
  const Value* intruder = nullptr;
  for (const Value& value : values) {
    const std::optional<Bytes> stem = sample::stem_of_member(value.key);
    if (!stem) {
      if (sample::is_hidden_in_folder(value.key)) intruder = &value;
      continue;
    }
    if (!members.empty() && stem != sample::stem_of_member(members[0]->key)) end_sample();
    if (!members.empty() && intruder != nullptr)
      add_fault(faults, *intruder, Cause::kDecodeFailed, {Reason::kSplitsSample});
    intruder = nullptr;
    members.push_back(&value);
  }
  if (!members.empty()) end_sample();
  half_samples_.add(std::move(halves));
  faults_.add(std::move(faults));
}

void MemberJudge::judge_sample(const Members& members, Faults::Batch& faults) {
  if (members.size() > 1) has_grouped_samples_ = true;
  Sample whole{Sample::State::kLoaded};
  whole.labels = read_labels(members, faults);
  std::optional<Bytes> first_image;
  std::set<std::string> seen;
  for (const Value* member : members) {
    if (runtime_.io.monitor.cancel) throw Cancelled();
    const Treatment treatment = decoding_.take(subject_.path, "", member->key, member->bytes);
    if (treatment.is_skipped) continue;
    // Loaders put extensions in lower case.
    if (!seen.insert(ascii_lower(member->key)).second)
      add_fault(faults, *member, Cause::kDecodeFailed, {Reason::kRepeatedMember});
    check_json(faults, *member,
               members.size() > 1 ? sample::JsonRules::kPythons : sample::JsonRules::kOnlyWhole);
    Sample part = load_member(*member, treatment, faults);
    if (part.state != Sample::State::kLoaded) continue;
    if (!first_image) first_image = member->key;
    whole.join(std::move(part));
  }
  if (first_image) decoding_.accept(subject_.path, "", first_image, whole, loaded_);
  if (first_image || decoding_.profiler == nullptr || !has_sample(members)) return;
  for (const int64_t label : whole.labels) decoding_.profiler->add_label(std::to_string(label), 1);
}

// Counts or blames what does not load.
Sample MemberJudge::load_member(const Value& member, const Treatment& treatment, Faults::Batch& faults) {
  const std::string extension = io::extension_of(member.key);
  const bool at_hand = member.bytes.size() == member.size;
  if (sample::is_text_member(member.key) || MemberOpener::answers_for(member.key)) return {};

  const bool sample_due = sample::has_image_extension(member.key) || extension == "npy" ||
                          treatment.is_image || treatment.raw != nullptr;
  Sample part = decoding_.loading.time([&] {
    if (member.size > container::kLargestVisitedValue) return Sample::too_large();
    if (!at_hand) return Sample{.state = Sample::State::kUnsupported, .remark = {Reason::kUnreadMember}};
    if (treatment.raw != nullptr) return sample::load_raw(member.bytes, *treatment.raw, decoding_.keep);
    if (extension == "npy") return sample::load_array_file(member.bytes, decoding_.keep);
    return sample_due ? sample::load_image_file(member.key, member.bytes, decoding_.keep)
                      : sample::load_value(member.bytes, decoding_.keep);
  });
  if (part.state == Sample::State::kLoaded) {
    const Bytes name = io::name_of(member.key);
    decoding_.review({subject_.path, "", std::string(member.key)},
                     name.substr(std::min(name.find('.'), name.size())), part,
                     [&](Cause cause, const Remark& remark) { add_fault(faults, member, cause, remark); });
    if (const Remark complaint = decoding_.complaint_about(part.labels))
      add_fault(faults, member, Cause::kLabelRange, complaint);
  } else if (sample_due && part.state == Sample::State::kFailed) {
    add_fault(faults, member, Cause::kDecodeFailed, part.remark);
    decoding_.show_failure(subject_.path, member.key, part);
  } else {
    ++loaded_.not_decoded;
    if (part.state == Sample::State::kUnsupported && (sample_due || at_hand))
      add_fault(faults, member, Cause::kNotDecoded, part.why_unsupported());
    decoding_.accept(subject_.path, "", member.key, part, loaded_);
  }
  return part;
}

// Away from a sample, a .cls file may be anything, such as a LaTeX class.
std::vector<int64_t> MemberJudge::read_labels(const Members& members, Faults::Batch& faults) {
  std::vector<int64_t> labels;
  for (const Value* member : members) {
    if (!sample::is_label_member(member->key)) continue;
    const std::optional<int64_t> label = sample::read_label_member(member->bytes);
    if (!label && has_sample(members)) add_fault(faults, *member, Cause::kDecodeFailed, {Reason::kNoInteger});
    if (!label) continue;
    labels.push_back(*label);
    if (const Remark complaint = decoding_.complaint_about({*label}))
      add_fault(faults, *member, Cause::kLabelRange, complaint);
  }
  return labels;
}

void MemberJudge::conclude_decoding(const io::Source& file, const container::Walk& walk,
                                    FileFindings& findings) {
  if (subject_.format->holds == container::Holds::kFiles && walk.sound)
    check_archive_labels(runtime_, decoding_, subject_, file, walk, findings);
  for (auto cursor = faults_.cursor(); !cursor.done(); cursor.next()) {
    const auto& [key, rank, reason, detail] = cursor.entry();
    findings.blame(cause_of_rank(rank), "", key, 1, {reason, std::string(detail)});
  }
  // A cut takes members too, and has its own finding.
  if (walk.sound) half_samples_.blame(findings);
  if (walk.sound && !subject_.divided) findings.add(opener_.conclude());
  if (Finding* labels = findings.find(Cause::kLabelRange)) labels->expected = decoding_.classes;
  if (decoding_.profiler != nullptr && has_grouped_samples_) decoding_.profiler->add_layout("WebDataset");
}

}  // namespace dsverify::content
