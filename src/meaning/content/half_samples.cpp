#include "meaning/content/half_samples.hpp"

#include "core/io/path.hpp"
#include "formats/container/formats.hpp"
#include "formats/media/sample/members.hpp"
#include "meaning/infer/vocabulary.hpp"

namespace dsverify::content {
namespace {

Bytes split_of_member(Bytes key) { return infer::split_of(io::folder_of(key)); }

}  // namespace

void HalfSamples::note(std::span<const container::Value* const> members, Candidates::Batch& batch) {
  const container::Value* image = nullptr;
  const container::Value* label = nullptr;
  bool has_only_text = true;
  for (const container::Value* member : members) {
    if (image == nullptr && container::is_named_as_sample(member->key)) image = member;
    if (sample::is_label_member(member->key)) label = member;
    has_only_text = has_only_text && sample::is_text_member(member->key);
  }
  if (image != nullptr && label != nullptr) {
    const Bytes split = split_of_member(image->key);
    const std::lock_guard lock(mutex_);
    labelled_splits_.insert(split);
  } else if (image != nullptr) {
    batch.add(image->key, Reason::kNoLabelMember);
  } else if (label != nullptr && has_only_text && sample::read_label_member(label->bytes)) {
    batch.add(label->key, Reason::kNoImageMember);
  }
}

void HalfSamples::blame(FileFindings& findings) const {
  if (labelled_splits_.empty()) return;
  for (auto cursor = candidates_.cursor(); !cursor.done(); cursor.next()) {
    const auto& [key, reason] = cursor.entry();
    if (labelled_splits_.contains(split_of_member(key)))
      findings.blame(Cause::kMemberAbsent, "", key, 1, {reason});
  }
}

}  // namespace dsverify::content
