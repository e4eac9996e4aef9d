#include "meaning/content/member_opening.hpp"

#include <deque>

#include "core/io/inner_sources.hpp"
#include "core/io/path.hpp"
#include "formats/container/opening.hpp"
#include "formats/media/sample/members.hpp"
#include "meaning/content/format_loading.hpp"

namespace dsverify::content {
namespace {

using container::Format;
using container::Holds;

constexpr int kMostNestedArchives = 8;

// Null for nearly all members, which it tells quickly.
const Format* format_of_member(Bytes key) {
  if (sample::has_image_extension(key) || sample::is_label_member(key) || sample::is_macos_metadata(key))
    return nullptr;
  const Format* format = container::promised_format(key);
  return format != nullptr && (format->load != nullptr || format->holds != Holds::kNoRecords) ? format
                                                                                              : nullptr;
}

// The arrays of an .npz file are parts of one sample, and no samples of the archive around it.
bool has_samples_as_members(const Format& format, Bytes key) {
  return format.holds == Holds::kShard || (format.holds == Holds::kFiles && io::extension_of(key) != "npz");
}

}  // namespace

bool MemberOpener::answers_for(Bytes key) {
  const Format* format = format_of_member(key);
  return format != nullptr && format->holds != Holds::kStream;
}

void MemberOpener::join(container::WalkPlan& plan, const io::Source& archive,
                        const container::Container& container) {
  // Only a zip archive has a directory. To look for headers in another takes a second pass over it.
  const auto names_store = [&](const Format* format) {
    return format->open_store != nullptr && io::name_of(archive.name()).find(format->name) != Bytes::npos;
  };
  has_found_stores_ = decoding_.asked && !decoding_.is_second_look &&
                      (container::name_ends_in(archive.name(), {".zip"}) ||
                       std::ranges::any_of(container::formats(), names_store));
  if (has_found_stores_) find_stores(archive, container);
  if (depth_ == 1) chosen_ = plan.chosen;
  plan.opens = [this](Bytes key) { return opens(key); };
  plan.open = [this](Bytes key, const io::Source& member) { open(key, member); };
  if (decoding_.asked) plan.visit = [this](std::span<const container::Value> values) { visit(values); };
}

// A header may come after its pieces.
void MemberOpener::find_stores(const io::Source& archive, const container::Container& container) {
  container::WalkPlan plan = container::WalkPlan::for_keys({});
  plan.chosen = plan.opens = container::Stores::is_header;
  plan.open = [&](Bytes key, const io::Source& header) { stores_.add(key, header); };
  container.walk(archive, plan);
}

bool MemberOpener::opens(Bytes key) const {
  if (stores_.find(key) != nullptr) return true;
  const Format* format = format_of_member(key);
  if (format == nullptr || format->load == nullptr) return format != nullptr;
  return !decoding_.is_second_look &&
         (decoding_.asked || format->loads_unasked || format->open_store == nullptr);
}

void MemberOpener::visit(std::span<const container::Value> values) const {
  if (prefix_.empty() && stores_.empty()) return outer_.visit(holds_, values);
  std::deque<std::string> keys;
  std::vector<container::Value> renamed;
  for (container::Value value : values) {
    if (stores_.find(value.key) != nullptr) continue;
    value.key = keys.emplace_back(prefix_ + std::string(value.key));
    renamed.push_back(value);
  }
  outer_.visit(holds_, renamed);
}

void MemberOpener::open(Bytes key, const io::Source& member) {
  const std::string whole_key = prefix_ + std::string(key);
  if (const container::Stores::Entry* entry = stores_.find(key)) {
    ++entry->pieces;
    return blame(whole_key, entry->store->judge_piece(member), false);
  }
  const Format& format = *container::recognised_format(key, member);
  if (format.load == nullptr || (!decoding_.asked && !format.loads_unasked))
    return open_container(format, whole_key, member);
  if (format.open_store != nullptr && !has_found_stores_ && format.open_store(member)) {
    ++outer_.loaded.not_decoded;
    return outer_.blame(whole_key, Cause::kNotDecoded, {Reason::kStoreInShard, std::string(format.name)});
  }
  const Location location{outer_.subject.path, "", whole_key};
  blame(whole_key, load_by_format(decoding_, format, location, member, outer_.loaded).notes,
        !format.sample_endings.empty());
}

void MemberOpener::open_container(const Format& format, const std::string& key, const io::Source& member) {
  if (depth_ == kMostNestedArchives)
    return outer_.blame(key, Cause::kMemberBroken, {Reason::kArchivesTooDeep});
  const container::Survey survey =
      container::is_database(&format) ? container::Survey() : format.survey(member, std::nullopt);
  blame(key, survey.notes, false);
  const bool has_records = survey.access == container::Access::kRecords;
  const bool is_opened = has_records && has_samples_as_members(format, key);
  if (decoding_.asked && !is_opened && answers_for(key)) {
    ++outer_.loaded.not_decoded;
    if (holds_ == Holds::kFiles) outer_.blame(key, Cause::kNotDecoded, {Reason::kNestedArchive});
  }
  if (!has_records) return;

  MemberOpener inner(decoding_, outer_, format.holds, key + "/", depth_ + 1);
  container::WalkPlan plan = chosen_ ? container::WalkPlan::for_keys({}) : container::WalkPlan{};
  if (chosen_) plan.chosen = [&](Bytes its_key) { return chosen_(inner.prefix_ + std::string(its_key)); };
  inner.chosen_ = chosen_;
  if (is_opened) inner.join(plan, member, *survey.container);
  const container::Walk walk = survey.container->walk(member, plan);
  blame(key, walk.notes, false);
  if (!walk.sound && !has_damage(walk.notes.causes()) && !member.failure())
    outer_.blame(key, Cause::kMemberBroken, {Reason::kRecordFailsChecksum});
}

void MemberOpener::blame(Bytes key, const Notes& notes, bool is_sample) const {
  for (const Cause cause : notes.causes()) {
    const Finding& finding = notes.at(cause);
    const Remark remark = cause == Cause::kChecksumFails ? Remark{Reason::kRecordFailsChecksum}
                                                         : Remark{finding.reason, finding.detail};
    if (has_trait(cause, trait::kBySample)) {
      outer_.blame(key, cause, remark);
    } else if (severity_of(cause) == Severity::kError) {
      outer_.blame(key,
                   is_sample                       ? Cause::kDecodeFailed
                   : cause == Cause::kContainerCut ? Cause::kMemberCut
                                                   : Cause::kMemberBroken,
                   remark);
    } else if (decoding_.asked && remark) {
      outer_.blame(key, Cause::kNotDecoded, remark);
    }
  }
}

Notes MemberOpener::conclude() const {
  Notes all;
  stores_.conclude([&](const std::string&, const Notes& notes) {
    for (const Cause cause : notes.causes()) {
      Finding& sum = all.note(cause);
      sum.count = sum.count.value_or(0) + notes.at(cause).count.value_or(0);
      sum.total = sum.total.value_or(0) + notes.at(cause).total.value_or(0);
    }
  });
  return all;
}

}  // namespace dsverify::content
