#include "integrity/verify/recompute.hpp"

#include "core/base/parallel.hpp"
#include "formats/container/sequence.hpp"
#include "integrity/verify/describe.hpp"
#include "integrity/verify/sweep.hpp"

namespace dsverify::verify {
namespace {

hash::Sha256 digest_of(const Runtime& runtime, const Subject& subject, const io::File& file) {
  const manifest::Container* database = subject.item.expected->database();
  if (database == nullptr) {
    hash::WholeDigest digest(hash::WholeDigest::Kind::kSha256, file.size());
    container::read_through(file, {.kernel = runtime.kernel, .whole = &digest});
    return digest.finish();
  }
  if (!database->opaque && subject.has_records())
    return digest_records(
        subject.survey.container->walk(file, {.kernel = runtime.kernel, .hash_records = true}));
  const uint64_t covered = subject.survey.covered;
  return hash::page_digest(digest_extents(runtime, file, covered), covered);
}

}  // namespace

void recompute_digests(Run& run, std::span<const Subject> subjects) {
  const auto recompute = [&](size_t i) {
    const Subject& subject = subjects[i];
    const bool has_start = !subject.left_to_others && (subject.ours.empty() || subject.ours[0]);
    if (subject.item.expected == nullptr || !has_start) return;
    run.runtime.plan(subject.survey.covered);
    hash::Sha256 digest{};
    const std::optional<Finding> failure = with_file(run, *subject.item.file, [&](const io::File& file) {
      digest = digest_of(run.runtime, subject, file);
    });
    if (failure || digest != subject.item.expected->digest)
      run.findings.add(failure.value_or(Finding{Cause::kIdNotOfData, subject.path}));
  };
  parallel::for_each_index(subjects.size(), recompute, {.when_slow = io::kReadersOfASlowLink});
}

}  // namespace dsverify::verify
