#include "formats/container/faults.hpp"

#include <tuple>

namespace dsverify::container {

void Faults::add(Cause cause, uint64_t offset, const Remark& remark) {
  Finding finding = finding_with(cause, "", remark);
  if (offset != kNotStored) finding.offset = offset;
  add(finding);
}

void Faults::add(const Finding& finding) {
  const std::lock_guard lock(mutex_);
  Finding& first = first_.try_emplace(finding.cause, finding).first->second;
  if (finding.offset && std::tie(finding.offset, finding.detail) < std::tie(first.offset, first.detail))
    first = finding;
}

void Faults::add_ending(const Ending& ending, const Remark& cut) {
  if (ending.kind == Ending::Kind::kCorrupt) {
    add(Cause::kContainerBroken, kNotStored, {Reason::kBadCompression, ending.complaint});
  } else {
    add(Cause::kContainerCut, kNotStored, cut);
  }
}

void Faults::conclude(const io::Source& file, Walk& walk) const {
  if (file.failure()) {
    walk.damage = Damage::all_of(walk.damage.unreadable);
    walk.sound = false;
    return;
  }
  walk.damage.cut = Cause::kContainerCut;
  walk.damage.broken = Cause::kContainerBroken;
  walk.damage.corrupt = Cause::kChecksumFails;
  for (const auto& [cause, finding] : first_) {
    walk.notes.replace(finding);
    if (severity_of(cause) == Severity::kError) walk.sound = false;
  }
}

Notes Faults::notes(const io::Source& file) const {
  Walk walk;
  conclude(file, walk);
  return walk.notes;
}

}  // namespace dsverify::container
