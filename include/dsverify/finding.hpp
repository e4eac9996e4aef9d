#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "dsverify/reason.hpp"

namespace dsverify {

enum class Severity { kError, kUnverified, kWarning, kNote };

// The diagnosis behind a finding. Several causes can share a code. New ones may be added, so act
// on code(); the numeric values are not stable.
enum class Cause {
  kTruncated,
  kNotLmdb,
  kReadError,
  kCannotRead,
  kZeroedTail,
  kStructure,
  kRefusedByLiblmdb,
  kTreeFlags,
  kRecordCorrupt,
  kRecordMissing,
  kRecordExtra,
  kTreeMissing,
  kTreeExtra,
  kKeyOrder,
  kDecodeFailed,
  kLabelRange,
  kPromisedKey,
  kIndexAbsent,
  kIndexCorrupt,
  kPagesCorrupt,
  kEmptyDatabase,

  kFileTruncated,
  kFileCorrupt,
  kFileMissing,
  kFileMoved,
  kDataFileMissing,
  kFolderMissing,
  kBrokenImageLink,
  kListedImageMissing,
  kTooManyClasses,
  kFileExtra,
  kEmptyFolder,
  kRepairable,
  kUnrepaired,
  kRepairRefused,
  kOtherData,
  kNotAsWritten,
  kRepairStopped,
  kNotSalvaged,
  kIdMismatch,

  kNoManifest,
  kNoManifestToRepairBy,
  kNotCopied,
  kLossUnknown,
  kManifestDamaged,
  kManifestPartlyDamaged,
  kChanged,
  kOrderUnproven,
  kNothingSelected,
  kGlobUnmatched,
  kShardsIncomplete,
  kNothingDecoded,
  kNoDecoder,
  kNoGpuModule,
  kNoGpuDriver,
  kOldGpuDriver,
  kNoGpuDevice,
  kGpuUnusable,
  kGpuLost,
  kGpuFault,
  kTooLargeForGpu,
  kBatchDoesNotFit,
  kNoVerdictOnModel,
  kCannotWrite,
  kCannotSpill,
  kOutOfResources,

  kCompacted,
  kRewritten,
  kUnusedSpaceDiffers,
  kMetaDiffers,
  kLeakedPages,
  kForeignFormat,
  kPagesOnly,
  kBeyondIndex,
  kKeyGaps,
  kUnreadLines,
  kNoLabels,
  kListedShape,
  kMixedShapes,
  kOddSample,
  kRefusedByNvjpeg,
  kHarmlessExtra,
  kFolderExtra,
  kUnicodeForm,
  kStrayFile,
  kSkipped,
  kCacheNotBypassed,
  kUnproven,
  kLaterCommitsDropped,
  kIndexOutdated,
  kLiblmdbNotAsked,
  kRepaired,

  kWrongFormat,
  kContainerCut,
  kContainerBroken,
  kContainerZeroed,
  kZeroPadding,
  kListedShardMissing,
  kCompanionMissing,
  kCountedShardMissing,
  kSamplesShort,
  kSamplesSurplus,
  kUnlikeIndex,
  kSplitAbsent,
  kShardGap,
  kUnknownFormat,

  kFolderGone,
  kFolderMoved,
  kPlaceholder,
  kOtherManifest,
  kIdNotOfData,
  kManifestsDiffer,
  kSourceDiffers,
  kNotChecked,
  kNoImageLoads,
  kNotDecoded,
  kMovable,
  kMovedBack,

  kChecksumFails,
  kPartlyChecked,
  kUnlikeDownload,
  kDeclaredSplitAbsent,
  kDownloadMayBeUnfinished,
  kCommitsUnproven,
  kDownloadUnfinished,
  kOtherCommit,
  kWrappedZip,
  kNoEndMarker,
  kIndexShort,
  kUnindexedRecords,
  kUnlabelled,
  kNotDownloaded,
  kUndeclaredLabel,
  kBadAnnotation,
  kListedLabel,
  kTooManyNames,
  kTooFewPredicted,
  kListedRecordMissing,
  kSplitMissing,
  kPartnerAbsent,
  kMemberAbsent,
  kPartnerSize,
  kMaskValue,
  kUnwantedShape,
  kSplitOverlap,
  kBadSpareAnnotation,
  kGuessedMissing,
  kOddAnnotation,
  kListedTwice,
  kOddLayout,
  kStatedSize,
  kLoaderRefuses,
  kClassesDiffer,
  kUnshuffled,
  kNoSplits,
  kBadSignature,
  kSignatureUnchecked,
  kCannotSign,
  kSignatureOutdated,
  kRotted,
  kMostlyGone,
  kBackdated,
  kMayHaveRotted,
  kAllRead,
  kByProducts,
  kUnlikeManifest,
  kCleanBlocked,
  kCannotClean,
  kCleanUnfinished,
  kCleanStopped,
  kOffsetsOutdated,
  kIndexMended,
  kUnreachable,
  kNotListed,
  kSyncUnfinished,
  kSyncNeeded,
  kLocalCommits,
  kDamagedAtSource,
  kFaultsAtSource,
  kNoRoom,
  kFileTooLarge,
  kSourceChanged,
  kNothingToSyncBy,
  kLabelsMayShift,
  kCleanOfPart,
  kTooMuchToClean,
  kClassWouldGo,
  kNvjpegBroken,
  kGpuMemoryTaken,
  kHoldsOtherDatasets,
  kInUse,
  kReplaced,
  kToBeReplaced,
  kKeptDamaged,
  kLeftOut,
  kNoRoomToKeep,
  kNothingKept,
  kCannotPutBack,
  kPutBackElsewhere,
  kUndoUnfinished,
  kCleanDisturbed,
  kUnexplained,
  kUnsureGuess,
  kFolderWouldEmpty,
  kSplitMayBeClass,
  kGapInNumbers,
  kKeysKept,
  kUnsure,
  kNotUnderstood,
  kPatternUnmatched,
  kOwnImageMissing,
  kRowCount,
  kUnknownClass,
  kKeyListedTwice,
  kListOutOfOrder,
  kBadBoxes,
  kOddBoxes,
  kLoaderDrops,
  kLoaderSkips,
  kClassWithoutImages,
  kUnlikeTheRest,
  kOtherVersion,
  kNearOverlap,
  kChunksAbsent,
  kMemberCut,
  kMemberBroken,
  kHeaderMissing,
};

// As listed in docs/findings.md.
std::string_view code(Cause cause);

// A record, or a file, that a finding is about. Names are bytes.
struct Example {
  std::string database;  // the named tree; empty for the main one
  std::string name;
  std::string detail{};
  Reason reason = Reason::kNone;

  bool operator==(const Example&) const = default;
};

// In an image's pixels, from its top left corner, after its EXIF rotation.
struct Box {
  double x = 0;
  double y = 0;
  double width = 0;
  double height = 0;
  bool relative = false;  // in fractions of its sides instead

  bool operator==(const Box&) const = default;
};

// The image that a flaw of annotations is about, for the HTML report. A record's path is as in a description.
struct Overlay {
  std::string image;
  std::optional<Box> box{};

  bool operator==(const Overlay&) const = default;
};

// One cause in one file. Which of the optional fields are set depends on the cause.
struct Finding {
  // The transaction ids of a database that is not at the manifest's.
  struct Commits {
    uint64_t manifest = 0;
    uint64_t found = 0;

    bool operator==(const Commits&) const = default;
  };

  Cause cause{};
  std::string path{};  // relative to the dataset; empty if it concerns the whole
  std::string detail{};
  Severity severity = Severity::kError;
  std::optional<uint64_t> count{};  // of the records or files affected
  std::optional<uint64_t> total{};  // out of this many
  std::optional<uint64_t> expected{};
  std::optional<uint64_t> actual{};
  std::optional<uint64_t> page{};
  std::optional<uint64_t> faults{};  // how many rules are broken in all
  std::optional<uint64_t> offset{};
  std::optional<uint64_t> length{};
  std::optional<Commits> commits{};
  std::vector<Example> examples{};  // the first few
  // The file from start to end, in equal parts: '.' no damage seen, 'x' a spot of it, '#' a stretch, '_'
  // missing.
  std::string map{};
  // Stands for `count` more findings of this cause, too many to show.
  bool remainder = false;
  Reason reason = Reason::kNone;
  std::vector<Overlay> overlays{};  // they are not kept in JSON

  bool operator==(const Finding&) const = default;
};

// A file, or a record in one, that has an error.
struct BadItem {
  std::string_view path;
  Cause cause{};
  std::string_view database{};
  std::optional<std::string_view> key{};
  std::string_view dataset{};  // for a caller that lists the items of several
};

}  // namespace dsverify
