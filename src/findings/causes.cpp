#include "findings/causes.hpp"

#include <algorithm>
#include <array>

namespace dsverify {
namespace {

using enum Cause;
using enum Severity;

struct Row {
  Cause cause;
  std::string_view code;
  Severity severity;
};

constexpr auto kRows = std::to_array<Row>({
    {kTruncated, "truncated", kError},
    {kNotLmdb, "not-lmdb", kError},
    {kReadError, "read-error", kError},
    {kCannotRead, "read-error", kUnverified},
    {kZeroedTail, "structure", kError},
    {kStructure, "structure", kError},
    {kRefusedByLiblmdb, "structure", kError},
    {kTreeFlags, "structure", kError},
    {kRecordCorrupt, "record-corrupt", kError},
    {kRecordMissing, "record-missing", kError},
    {kRecordExtra, "record-extra", kError},
    {kTreeMissing, "record-missing", kError},
    {kTreeExtra, "record-extra", kError},
    {kKeyOrder, "key-order", kError},
    {kDecodeFailed, "decode-failed", kError},
    {kLabelRange, "label-range", kError},
    {kPromisedKey, "record-missing", kError},
    {kIndexAbsent, "record-missing", kError},
    {kIndexCorrupt, "record-corrupt", kError},
    {kPagesCorrupt, "file-corrupt", kError},
    {kEmptyDatabase, "empty-dataset", kError},
    {kFileTruncated, "truncated", kError},
    {kFileCorrupt, "file-corrupt", kError},
    {kFileMissing, "file-missing", kError},
    {kFileMoved, "file-missing", kError},
    {kDataFileMissing, "file-missing", kError},
    {kFolderMissing, "file-missing", kError},
    {kBrokenImageLink, "file-missing", kError},
    {kListedImageMissing, "file-missing", kError},
    {kTooManyClasses, "label-range", kError},
    {kFileExtra, "file-extra", kError},
    {kEmptyFolder, "empty-dataset", kError},
    {kRepairable, "repairable", kError},
    {kUnrepaired, "unrepaired", kError},
    {kRepairRefused, "repair-refused", kError},
    {kOtherData, "repair-refused", kError},
    {kNotAsWritten, "unrepaired", kError},
    {kRepairStopped, "unrepaired", kError},
    {kNotSalvaged, "record-missing", kError},
    {kIdMismatch, "id-mismatch", kError},
    {kNoManifest, "no-manifest", kUnverified},
    {kNoManifestToRepairBy, "no-manifest", kUnverified},
    {kNotCopied, "no-manifest", kUnverified},
    {kLossUnknown, "unproven", kUnverified},
    {kManifestDamaged, "manifest-damaged", kUnverified},
    {kChanged, "changed-during-check", kUnverified},
    {kOrderUnproven, "order-unproven", kUnverified},
    {kNothingSelected, "nothing-selected", kUnverified},
    {kShardsIncomplete, "shards-incomplete", kUnverified},
    {kNothingDecoded, "nothing-decoded", kUnverified},
    {kNoDecoder, "no-decoder", kUnverified},
    {kNoGpuModule, "no-gpu", kUnverified},
    {kNoGpuDriver, "no-gpu", kUnverified},
    {kOldGpuDriver, "no-gpu", kUnverified},
    {kNoGpuDevice, "no-gpu", kUnverified},
    {kGpuUnusable, "no-gpu", kUnverified},
    {kGpuLost, "gpu-error", kUnverified},
    {kGpuFault, "gpu-error", kUnverified},
    {kTooLargeForGpu, "gpu-memory", kUnverified},
    {kBatchDoesNotFit, "gpu-memory", kUnverified},
    {kCannotWrite, "write-error", kUnverified},
    {kCannotSpill, "write-error", kUnverified},
    {kOutOfResources, "out-of-resources", kUnverified},
    {kCompacted, "bytes-differ", kWarning},
    {kRewritten, "bytes-differ", kWarning},
    {kUnusedSpaceDiffers, "bytes-differ", kWarning},
    {kMetaDiffers, "meta-differs", kWarning},
    {kLeakedPages, "leaked-pages", kWarning},
    {kForeignFormat, "foreign-format", kWarning},
    {kPagesOnly, "pages-only", kWarning},
    {kBeyondIndex, "record-extra", kWarning},
    {kKeyGaps, "key-gap", kWarning},
    {kUnreadLines, "skipped", kWarning},
    {kForeignLabels, "skipped", kWarning},
    {kNoLabels, "no-labels", kWarning},
    {kListedShape, "shape-differs", kWarning},
    {kMixedShapes, "shape-differs", kWarning},
    {kOddSample, "odd-sample", kWarning},
    {kRefusedByNvjpeg, "nvjpeg-refused", kWarning},
    {kHarmlessExtra, "file-extra", kWarning},
    {kFolderExtra, "file-extra", kWarning},
    {kUnicodeForm, "unicode-form", kWarning},
    {kStrayFile, "stray-file", kWarning},
    {kSkipped, "skipped", kWarning},
    {kCacheNotBypassed, "cache-not-bypassed", kWarning},
    {kUnproven, "unproven", kWarning},
    {kLaterCommitsDropped, "record-extra", kWarning},
    {kIndexOutdated, "index-outdated", kWarning},
    {kLiblmdbNotAsked, "liblmdb-not-asked", kNote},
    {kRepaired, "repaired", kNote},
});

constexpr bool has_a_row_for_each_cause() {
  for (size_t i = 0; i < kRows.size(); ++i) {
    if (kRows[i].cause != static_cast<Cause>(i)) return false;
  }
  return true;
}
static_assert(has_a_row_for_each_cause());

}  // namespace

std::string_view code(Cause cause) { return kRows.at(static_cast<size_t>(cause)).code; }

Severity severity_of(Cause cause) { return kRows.at(static_cast<size_t>(cause)).severity; }

std::optional<Cause> some_cause_of(std::string_view code) {
  const auto* row =
      std::find_if(kRows.begin(), kRows.end(), [&](const Row& each) { return each.code == code; });
  return row != kRows.end() ? std::optional(row->cause) : std::nullopt;
}

bool can_be_ignored(std::string_view code) {
  return std::any_of(kRows.begin(), kRows.end(), [&](const Row& row) {
    return row.code == code && (row.severity == kError || row.severity == kWarning);
  });
}

}  // namespace dsverify
