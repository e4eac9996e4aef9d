#include "core/findings/causes.hpp"

#include <algorithm>
#include <array>
#include <stdexcept>

namespace dsverify {
namespace {

using enum Cause;
using enum Severity;
using namespace trait;

struct Row {
  Cause cause;
  std::string_view name;
  std::string_view code;
  Severity severity;
  Traits traits = 0;
};

// Records are lost or wrong, at a place in the file.
constexpr Traits kLoss = kExplains | kMapped | kLocated | kCounted;

// Findings are reported in this order. Where two causes name one record, the earlier has it.
constexpr auto kRows = std::to_array<Row>({
    {kTruncated, "truncated", "truncated", kError, kLoss},
    {kNotLmdb, "not-lmdb", "not-lmdb", kError, kLoss},
    {kWrongFormat, "wrong-format", "wrong-format", kError},
    {kContainerCut, "container-cut", "truncated", kError},
    {kContainerZeroed, "container-zeroed", "structure", kError},
    {kContainerBroken, "container-broken", "structure", kError},
    {kChecksumFails, "checksum-fails", "record-corrupt", kError, kCounted},
    {kMemberCut, "member-cut", "truncated", kError, kCounted | kBySample},
    {kMemberBroken, "member-broken", "structure", kError, kCounted | kBySample},
    {kReadError, "read-error", "read-error", kError, kLoss},
    {kCannotRead, "cannot-read", "read-error", kUnverified, kLoss},
    {kZeroedTail, "zeroed-tail", "structure", kError, kLoss},
    {kStructure, "structure", "structure", kError, kLoss},
    {kRefusedByLiblmdb, "refused-by-liblmdb", "structure", kError, kLoss},
    {kTreeFlags, "tree-flags", "structure", kError, kLoss},
    {kRecordCorrupt, "record-corrupt", "record-corrupt", kError, kLoss | kByManifest},
    {kRecordMissing, "record-missing", "record-missing", kError, kLoss | kByManifest},
    {kRecordExtra, "record-extra", "record-extra", kError, kLoss | kByManifest},
    {kTreeMissing, "tree-missing", "record-missing", kError, kLoss | kByManifest},
    {kTreeExtra, "tree-extra", "record-extra", kError, kLoss | kByManifest},
    {kKeyOrder, "key-order", "key-order", kError, kMapped | kLocated | kCounted | kExcusable},
    {kDecodeFailed, "decode-failed", "decode-failed", kError,
     kMapped | kCounted | kExcusable | kBySample | kCleanable},
    {kLabelRange, "label-range", "label-range", kError,
     kMapped | kCounted | kExcusable | kBySample | kCleanable},
    {kUndeclaredLabel, "undeclared-label", "label-range", kError,
     kCounted | kExcusable | kBySample | kCleanable},
    {kBadBoxes, "bad-boxes", "bad-annotation", kError,
     kMapped | kCounted | kExcusable | kBySample | kCleanable},
    {kPromisedKey, "promised-key", "record-missing", kError, kMapped | kExcusable | kCleanable},
    {kIndexAbsent, "index-absent", "record-missing", kError, kMapped | kExcusable | kCleanable},
    {kIndexCorrupt, "index-corrupt", "record-corrupt", kError, kMapped | kExcusable},
    {kKeyListedTwice, "key-listed-twice", "record-missing", kError, kMapped | kExcusable},
    {kPagesCorrupt, "pages-corrupt", "file-corrupt", kError, kMapped},
    {kEmptyDatabase, "empty-database", "empty-dataset", kError},
    {kFileTruncated, "file-truncated", "truncated", kError, kCounted},
    {kFileCorrupt, "file-corrupt", "file-corrupt", kError, kCounted},
    {kRotted, "rotted", "file-corrupt", kError},
    {kMostlyGone, "mostly-gone", "mostly-gone", kError, kForOneRun},
    {kMayHaveRotted, "may-have-rotted", "backdated", kError, kForOneRun},
    {kUnlikeDownload, "unlike-download", "unlike-download", kError, kForOneRun},
    {kOtherCommit, "other-commit", "mixed-commits", kError, kForOneRun},
    {kDownloadUnfinished, "download-unfinished", "download-unfinished", kError, kForOneRun},
    {kFileMissing, "file-missing", "file-missing", kError},
    {kFileMoved, "file-moved", "file-missing", kError},
    {kFolderGone, "folder-gone", "file-missing", kError},
    {kFolderMoved, "folder-moved", "file-missing", kError},
    {kPlaceholder, "placeholder", "file-missing", kError},
    {kDataFileMissing, "data-file-missing", "file-missing", kError},
    {kFolderMissing, "folder-missing", "file-missing", kError},
    {kBrokenImageLink, "broken-image-link", "file-missing", kError, kCleanable},
    {kListedImageMissing, "listed-image-missing", "file-missing", kError, kCleanable},
    {kGuessedMissing, "guessed-missing", "file-missing", kError, kCleanable},
    {kOwnImageMissing, "own-image-missing", "file-missing", kError, kCleanable},
    {kPatternUnmatched, "pattern-unmatched", "file-missing", kError},
    {kHeaderMissing, "header-missing", "file-missing", kError},
    {kListedShardMissing, "listed-shard-missing", "file-missing", kError},
    {kCompanionMissing, "companion-missing", "file-missing", kError},
    {kCountedShardMissing, "counted-shard-missing", "file-missing", kError},
    {kSamplesShort, "samples-short", "record-missing", kError},
    {kIndexShort, "index-short", "record-missing", kError},
    {kUnlabelled, "unlabelled", "record-missing", kError},
    {kUnlikeIndex, "unlike-index", "file-corrupt", kError},
    {kTooManyClasses, "too-many-classes", "label-range", kError},
    {kUnknownClass, "unknown-class", "label-range", kError},
    {kBadAnnotation, "bad-annotation", "bad-annotation", kError, kCleanable},
    {kListedLabel, "listed-label", "label-range", kError, kCleanable},
    {kTooManyNames, "too-many-names", "label-range", kError},
    {kTooFewPredicted, "too-few-predicted", "label-range", kError},
    {kListedRecordMissing, "listed-record-missing", "record-missing", kError, kCleanable},
    {kSplitMissing, "split-missing", "file-missing", kError},
    {kPartnerAbsent, "partner-absent", "pair-mismatch", kError, kBySample | kCleanable},
    {kRowCount, "row-count", "pair-mismatch", kError},
    {kListOutOfOrder, "list-out-of-order", "pair-mismatch", kError, kExcusable},
    {kMemberAbsent, "member-absent", "pair-mismatch", kError, kCounted | kExcusable | kBySample},
    {kPartnerSize, "partner-size", "pair-mismatch", kError, kBySample | kCleanable},
    {kMaskValue, "mask-value", "label-range", kError, kBySample | kCleanable},
    {kUnwantedShape, "unwanted-shape", "shape-differs", kError,
     kCounted | kExcusable | kBySample | kCleanable},
    {kLoaderDrops, "loader-drops", "loader-refuses", kError, kBySample | kCleanable},
    {kClassWithoutImages, "class-without-images", "classes-differ", kError},
    {kSplitOverlap, "split-overlap", "split-overlap", kError},
    {kNearOverlap, "near-overlap", "split-overlap", kError},
    {kFileExtra, "file-extra", "file-extra", kError},
    {kEmptyFolder, "empty-folder", "empty-dataset", kError},
    {kRepairable, "repairable", "repairable", kError},
    {kMovable, "movable", "repairable", kError},
    {kUnrepaired, "unrepaired", "unrepaired", kError},
    {kRepairRefused, "repair-refused", "repair-refused", kError},
    {kOtherData, "other-data", "repair-refused", kError},
    {kNotAsWritten, "not-as-written", "unrepaired", kError},
    {kRepairStopped, "repair-stopped", "unrepaired", kError},
    {kNotSalvaged, "not-salvaged", "record-missing", kError},
    {kCleanUnfinished, "clean-unfinished", "clean-unfinished", kError},
    {kSyncUnfinished, "sync-unfinished", "sync-unfinished", kError},
    {kCleanDisturbed, "clean-disturbed", "clean-unfinished", kError},
    {kUndoUnfinished, "undo-unfinished", "undo-unfinished", kError},
    {kInUse, "in-use", "in-use", kError},
    {kCannotPutBack, "cannot-put-back", "undo-refused", kError},
    {kSyncNeeded, "sync-needed", "sync-needed", kError},
    {kHoldsOtherDatasets, "holds-other-datasets", "repair-refused", kError},
    {kDamagedAtSource, "damaged-at-source", "unrepaired", kError},
    {kLocalCommits, "local-commits", "repair-refused", kError},
    {kCannotClean, "cannot-clean", "clean-refused", kError},
    {kCleanBlocked, "clean-blocked", "clean-refused", kError},
    {kUnlikeManifest, "unlike-manifest", "clean-refused", kError},
    {kLabelsMayShift, "labels-may-shift", "clean-unsure", kError},
    {kUnexplained, "unexplained", "clean-unsure", kError},
    {kUnsureGuess, "unsure-guess", "clean-unsure", kError},
    {kFolderWouldEmpty, "folder-would-empty", "clean-unsure", kError},
    {kSplitMayBeClass, "split-may-be-class", "clean-unsure", kError},
    {kGapInNumbers, "gap-in-numbers", "clean-unsure", kError},
    {kClassWouldGo, "class-would-go", "clean-unsure", kError},
    {kTooMuchToClean, "too-much-to-clean", "clean-unsure", kError},
    {kCleanOfPart, "clean-of-part", "clean-unsure", kError},
    {kIdMismatch, "id-mismatch", "id-mismatch", kError},
    {kOtherVersion, "other-version", "id-mismatch", kError},
    {kOtherManifest, "other-manifest", "id-mismatch", kError},
    {kIdNotOfData, "id-not-of-data", "id-mismatch", kError},
    {kBadSignature, "bad-signature", "bad-signature", kError},
    {kNoManifest, "no-manifest", "no-manifest", kUnverified},
    {kNoManifestToRepairBy, "no-manifest-to-repair-by", "no-manifest", kUnverified},
    {kNotCopied, "not-copied", "no-manifest", kUnverified},
    {kLossUnknown, "loss-unknown", "unproven", kUnverified},
    {kManifestDamaged, "manifest-damaged", "manifest-damaged", kUnverified},
    {kSignatureUnchecked, "signature-unchecked", "signature-unchecked", kUnverified},
    {kChanged, "changed", "changed-during-check", kUnverified},
    {kOrderUnproven, "order-unproven", "order-unproven", kUnverified},
    {kCommitsUnproven, "commits-unproven", "mixed-commits", kUnverified},
    {kDownloadMayBeUnfinished, "download-may-be-unfinished", "download-unfinished", kUnverified},
    {kNothingSelected, "nothing-selected", "nothing-selected", kUnverified},
    {kShardsIncomplete, "shards-incomplete", "shards-incomplete", kUnverified},
    {kUnsure, "unsure", "unsure", kUnverified},
    {kNothingDecoded, "nothing-decoded", "nothing-decoded", kUnverified},
    {kNoImageLoads, "no-image-loads", "nothing-decoded", kUnverified},
    {kNotChecked, "not-checked", "not-checked", kUnverified},
    {kNoDecoder, "no-decoder", "no-decoder", kUnverified},
    {kNoGpuModule, "no-gpu-module", "no-gpu", kUnverified},
    {kNoGpuDriver, "no-gpu-driver", "no-gpu", kUnverified},
    {kOldGpuDriver, "old-gpu-driver", "no-gpu", kUnverified},
    {kNoGpuDevice, "no-gpu-device", "no-gpu", kUnverified},
    {kGpuUnusable, "gpu-unusable", "no-gpu", kUnverified},
    {kGpuLost, "gpu-lost", "gpu-error", kUnverified},
    {kNvjpegBroken, "nvjpeg-broken", "gpu-error", kUnverified},
    {kGpuFault, "gpu-fault", "gpu-error", kUnverified},
    {kGpuMemoryTaken, "gpu-memory-taken", "gpu-memory", kUnverified},
    {kTooLargeForGpu, "too-large-for-gpu", "gpu-memory", kUnverified},
    {kBatchDoesNotFit, "batch-does-not-fit", "gpu-memory", kUnverified},
    {kNoVerdictOnModel, "no-verdict-on-model", "gpu-memory", kUnverified},
    {kCannotWrite, "cannot-write", "write-error", kUnverified},
    {kCleanStopped, "clean-stopped", "write-error", kUnverified},
    {kUnreachable, "unreachable", "network-error", kUnverified},
    {kNothingToSyncBy, "nothing-to-sync-by", "no-manifest", kUnverified},
    {kSourceChanged, "source-changed", "changed-during-check", kUnverified},
    {kNoRoom, "no-room", "no-room", kUnverified},
    {kNoRoomToKeep, "no-room-to-keep", "no-room", kUnverified},
    {kKeptDamaged, "kept-damaged", "read-error", kUnverified},
    {kNothingKept, "nothing-kept", "nothing-kept", kUnverified},
    {kFileTooLarge, "file-too-large", "no-room", kUnverified},
    {kCannotSign, "cannot-sign", "not-signed", kUnverified},
    {kCannotSpill, "cannot-spill", "write-error", kUnverified},
    {kOutOfResources, "out-of-resources", "out-of-resources", kUnverified},
    {kManifestsDiffer, "manifests-differ", "manifests-differ", kWarning},
    {kSourceDiffers, "source-differs", "manifests-differ", kWarning},
    {kPutBackElsewhere, "put-back-elsewhere", "manifests-differ", kWarning},
    {kBackdated, "backdated", "backdated", kWarning},
    {kManifestPartlyDamaged, "manifest-partly-damaged", "manifest-damaged", kWarning},
    {kCompacted, "compacted", "bytes-differ", kWarning},
    {kRewritten, "rewritten", "bytes-differ", kWarning},
    {kUnusedSpaceDiffers, "unused-space-differs", "bytes-differ", kWarning},
    {kMetaDiffers, "meta-differs", "meta-differs", kWarning},
    {kLeakedPages, "leaked-pages", "leaked-pages", kWarning, kExcusable},
    {kForeignFormat, "foreign-format", "foreign-format", kWarning, kExcusable},
    {kPagesOnly, "pages-only", "pages-only", kWarning, kExcusable},
    {kBeyondIndex, "beyond-index", "record-extra", kWarning, kExcusable},
    {kKeyGaps, "key-gaps", "key-gap", kWarning, kExcusable},
    {kUnknownFormat, "unknown-format", "wrong-format", kWarning},
    {kZeroPadding, "zero-padding", "zero-padding", kWarning},
    {kPartlyChecked, "partly-checked", "skipped", kWarning},
    {kWrappedZip, "wrapped-zip", "foreign-format", kWarning},
    {kNoEndMarker, "no-end-marker", "no-end-marker", kWarning},
    {kUnindexedRecords, "unindexed-records", "record-extra", kWarning},
    {kNotDownloaded, "not-downloaded", "not-downloaded", kWarning},
    {kDeclaredSplitAbsent, "declared-split-absent", "shard-missing", kWarning},
    {kSamplesSurplus, "samples-surplus", "record-extra", kWarning},
    {kSplitAbsent, "split-absent", "shard-missing", kWarning},
    {kShardGap, "shard-gap", "shard-missing", kWarning},
    {kUnreadLines, "unread-lines", "skipped", kWarning},
    {kNotUnderstood, "not-understood", "not-understood", kWarning},
    {kNoLabels, "no-labels", "no-labels", kWarning},
    {kListedShape, "listed-shape", "shape-differs", kWarning, kExcusable | kBySample},
    {kMixedShapes, "mixed-shapes", "shape-differs", kWarning, kExcusable},
    {kOddSample, "odd-sample", "odd-sample", kWarning, kExcusable | kBySample},
    {kUnlikeTheRest, "unlike-the-rest", "odd-sample", kWarning},
    {kNotDecoded, "not-decoded", "not-decoded", kWarning, kExcusable | kBySample},
    {kBadSpareAnnotation, "bad-spare-annotation", "bad-annotation", kWarning},
    {kOddAnnotation, "odd-annotation", "odd-annotation", kWarning},
    {kOddBoxes, "odd-boxes", "odd-annotation", kWarning, kExcusable | kBySample},
    {kListedTwice, "listed-twice", "odd-annotation", kWarning},
    {kOddLayout, "odd-layout", "odd-annotation", kWarning},
    {kStatedSize, "stated-size", "shape-differs", kWarning, kBySample},
    {kLoaderRefuses, "loader-refuses", "loader-refuses", kWarning, kExcusable | kBySample},
    {kLoaderSkips, "loader-skips", "loader-refuses", kWarning},
    {kClassesDiffer, "classes-differ", "classes-differ", kWarning},
    {kUnshuffled, "unshuffled", "unshuffled", kWarning, kExcusable},
    {kNoSplits, "no-splits", "no-splits", kWarning},
    {kRefusedByNvjpeg, "refused-by-nvjpeg", "nvjpeg-refused", kWarning},
    {kHarmlessExtra, "harmless-extra", "file-extra", kWarning},
    {kFolderExtra, "folder-extra", "file-extra", kWarning},
    {kUnicodeForm, "unicode-form", "unicode-form", kWarning},
    {kStrayFile, "stray-file", "stray-file", kWarning},
    {kSkipped, "skipped", "skipped", kWarning},
    {kGlobUnmatched, "glob-unmatched", "nothing-selected", kWarning},
    {kCacheNotBypassed, "cache-not-bypassed", "cache-not-bypassed", kWarning},
    {kUnproven, "unproven", "unproven", kWarning},
    {kLaterCommitsDropped, "later-commits-dropped", "record-extra", kWarning},
    {kIndexOutdated, "index-outdated", "index-outdated", kWarning},
    {kKeysKept, "keys-kept", "index-outdated", kWarning},
    {kIndexMended, "index-mended", "index-mended", kWarning},
    {kOffsetsOutdated, "offsets-outdated", "index-outdated", kWarning},
    {kLiblmdbNotAsked, "liblmdb-not-asked", "liblmdb-not-asked", kNote, kExcusable},
    {kChunksAbsent, "chunks-absent", "chunks-absent", kNote},
    {kRepaired, "repaired", "repaired", kNote},
    {kMovedBack, "moved-back", "repaired", kNote},
    {kReplaced, "replaced", "replaced", kNote},
    {kToBeReplaced, "to-be-replaced", "replaced", kNote},
    {kLeftOut, "left-out", "left-out", kNote},
    {kAllRead, "all-read", "all-read", kNote},
    {kByProducts, "by-products", "left-out", kNote},
    {kFaultsAtSource, "faults-at-source", "faults-at-source", kNote},
    {kNotListed, "not-listed", "not-listed", kNote},
    {kSignatureOutdated, "signature-outdated", "not-signed", kNote},
});

// It does not compile unless each cause has one row.
constexpr auto kRanks = [] {
  std::array<uint8_t, kRows.size()> ranks{};
  std::array<bool, kRows.size()> seen{};
  for (size_t rank = 0; rank < kRows.size(); ++rank) {
    const auto cause = static_cast<size_t>(kRows[rank].cause);
    if (seen.at(cause)) throw std::logic_error("a cause has two rows");
    seen.at(cause) = true;
    ranks.at(cause) = static_cast<uint8_t>(rank);
  }
  return ranks;
}();

const Row& row_of(Cause cause) { return kRows.at(rank_of(cause)); }

std::optional<Cause> first_with(std::string_view Row::*column, std::string_view text) {
  for (const Row& row : kRows) {
    if (row.*column == text) return row.cause;
  }
  return std::nullopt;
}

}  // namespace

std::string_view code(Cause cause) { return row_of(cause).code; }

std::string_view name_of(Cause cause) { return row_of(cause).name; }

Severity severity_of(Cause cause) { return row_of(cause).severity; }

bool has_trait(Cause cause, Traits trait) { return (row_of(cause).traits & trait) != 0; }

bool has_damage(std::span<const Cause> causes) {
  return std::any_of(causes.begin(), causes.end(), [](Cause cause) {
    return severity_of(cause) == kError && !has_trait(cause, kExcusable);
  });
}

uint8_t rank_of(Cause cause) { return kRanks.at(static_cast<size_t>(cause)); }

Cause cause_of_rank(uint8_t rank) { return kRows.at(rank).cause; }

size_t count_of_causes() { return kRows.size(); }

std::optional<Cause> cause_named(std::string_view name) { return first_with(&Row::name, name); }

std::optional<Cause> some_cause_of(std::string_view code) { return first_with(&Row::code, code); }

bool can_be_ignored(std::string_view code) {
  return std::any_of(kRows.begin(), kRows.end(), [&](const Row& row) {
    return row.code == code && (row.severity == kError || row.severity == kWarning);
  });
}

bool is_code_of_bad_sample(std::string_view code) {
  return code == row_of(kDecodeFailed).code || code == row_of(kLabelRange).code ||
         code == row_of(kPartnerAbsent).code;
}

bool spoils_one_image(Reason reason) {
  constexpr std::array kReasons = {Reason::kLabel,           Reason::kInvertedBox,   Reason::kMalformedBox,
                                   Reason::kBoxNotFinite,    Reason::kKeypointCount, Reason::kUnresolvedId,
                                   Reason::kBoxNotRelative,  Reason::kUnevenLists,   Reason::kTooFewPoints,
                                   Reason::kLabelPastClasses};
  return std::count(kReasons.begin(), kReasons.end(), reason) != 0;
}

}  // namespace dsverify
