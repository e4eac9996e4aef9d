#include "integrity/verify/tar_families.hpp"

#include "formats/container/opening.hpp"
#include "formats/media/sample/shard_names.hpp"

namespace dsverify::verify {
namespace {

// What its names have before and after their numbers.
using TarFamily = std::pair<std::string, std::string>;

bool is_tar(const container::Format* format) {
  return format != nullptr && format->holds == container::Holds::kShard;
}

std::optional<TarFamily> tar_family_of(const Subject& subject) {
  if (!is_tar(container::promised_format(subject.path))) return std::nullopt;
  const std::optional<sample::NumberedShard> shard = sample::NumberedShard::parse(subject.path);
  return shard ? std::optional(TarFamily(shard->before, shard->after)) : std::nullopt;
}

}  // namespace

void hold_to_tar_families(std::vector<Subject>& subjects) {
  std::map<std::optional<TarFamily>, const container::Format*> formats;
  for (const Subject& subject : subjects) {
    const bool is_archive = is_tar(subject.format) && (subject.has_records() || subject.listed() != nullptr);
    if (is_archive) formats.emplace(tar_family_of(subject), subject.format);
  }
  formats.erase(std::nullopt);
  for (Subject& subject : subjects) {
    if (formats.empty() || is_tar(subject.format) || subject.held_to_bytes() || !subject.stamp) continue;
    const auto family = formats.find(tar_family_of(subject));
    if (family == formats.end()) continue;
    subject.format = family->second;
    subject.survey =
        container::survey_of_fault(finding_with(Cause::kWrongFormat, "", {Reason::kUnlikeFamily}));
    subject.survey.covered = subject.item.file->stamp.size;
    subject.notes = subject.survey.notes;
  }
}

}  // namespace dsverify::verify
