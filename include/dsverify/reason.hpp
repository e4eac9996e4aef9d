#pragma once

#include <cstdint>

namespace dsverify {

// The finer reason for a finding, or for one of its examples, which their `detail` gives in words. New ones
// may be added, and the numeric values are not stable.
enum class Reason : uint8_t {
  kNone,  // the detail, if any, is a name, a rule of a format, or a library's own words

  // What stands in place of data.
  kEmpty,
  kZeros,
  kWebPage,
  kXmlError,
  kLfsPointer,
  kAnnexPointer,
  kPlaceholder,
  kAppleDouble,
  kLibmdbx,
  kZip,
  kTar,
  kGzip,
  kBzip2,
  kXz,
  kZstd,
  kSevenZip,
  kRar,

  // Samples.
  kNoKnownImage,
  kUnlikeTheOthers,
  kTooDeep,
  kLabel,
  kOtherShape,
  kTwoShapes,
  kTooLargeToLoad,
  kUnsupportedFormat,

  // Files that are skipped or stray.
  kSpecialFile,
  kLinkLoop,
  kBrokenLink,
  kTooManyPaths,
  kUnusableManifest,
  kForeignList,
  kTakenForImage,
  kTakenForClass,

  // Databases whose records are not read, or not by every reader.
  kEncrypted,
  kUnknownVersion,
  kNoRecordsListed,
  kLittleEndianWriter,
  kBigEndianWriter,

  // Why repair leaves a file alone.
  kBehindLink,
  kNotAFile,
  kHardLinks,
  kInUse,

  // Why a report does not count as a shard.
  kUnreadableReport,
  kEmptyReport,
  kBrokenReport,
  kNewerReport,
  kNoShard,
  kOtherDivision,
  kRepeatedShard,
  kOtherManifest,
  kOtherOptions,
  kOtherCopy,
  kLimitedShard,
  kUnfinishedShard,
  kAbsentShards,

  // Memory, and the GPU.
  kOutOfMemory,
  kPixelsUnwritten,
  kOtherChecksum,
  kNoWorkingMemory,
  kSizeOnDevice,

  // Archives and their members.
  kNoTarHeader,
  kCutInFirstHeader,
  kCutInHeader,
  kCutInMember,
  kNoEndMarker,
  kEndsWithoutMarker,
  kCutAfterEnd,
  kBadFirstHeader,
  kBadChecksum,
  kMalformedHeader,
  kZeroedHeader,
  kMoreAfterEnd,
  kHeaderTooLong,
  kArchivesTooDeep,
  kBadCompression,
  kRepeatedMember,
  kSplitsSample,
  kUnclosedJson,
  kNoInteger,
  kUnreadableIndex,

  // Other containers.
  kNotOfFormat,
  kNoFooter,
  kCutBeforeRecord,
  kUnlikeHeader,
  kUnlikeDirectory,
  kUnlikeOffsets,
  kBadRecordHeader,
  kMoreAfterRecords,
  kBadIndexLine,
  kNoRecordAtOffset,
  kEncryptedMember,
  kUnknownMethod,
  kSplitArchive,
  kEncryptedFile,
  kUnknownCodec,
  kNewerVersion,
  kTooManyValues,
  kUnreadEncoding,
  kNotFinite,
  kNestedArchive,
  kNoLabel,
  kNoSuchMember,
  kUnreadLabel,
  kLabelPastClasses,
  kUnreadMember,
};

}  // namespace dsverify
