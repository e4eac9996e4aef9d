#include "core/report/reasons.hpp"

#include <algorithm>
#include <array>

#include "core/report/phrases.hpp"

namespace dsverify::report {
namespace {

struct ReasonRow {
  Reason reason;
  std::string_view name;
  // Each {} takes the next of the remark's values. A {one|many} agrees with the value before it.
  std::string_view phrase;
};

constexpr auto kReasonRows = [] {
  using enum Reason;
  return std::to_array<ReasonRow>({
      {kEmpty, "empty", "it is empty"},
      {kZeros, "zeros", "it is filled with zeros, as when space was reserved and the data never came"},
      {kWebPage, "web-page", "it is an HTML page, saved in place of a download"},
      {kXmlError, "xml-error", "it is an XML error message, saved in place of a download"},
      {kLfsPointer, "lfs-pointer", "it is a Git LFS pointer, which `git lfs pull` replaces with the data"},
      {kAnnexPointer, "annex-pointer",
       "it is a git-annex pointer, which `git annex get` replaces with the data"},
      {kPlaceholder, "placeholder",
       "it is an iCloud placeholder, which `brctl download` replaces with the data"},
      {kAppleDouble, "apple-double", "it is macOS metadata (AppleDouble), which `dot_clean` removes"},
      {kLibmdbx, "libmdbx", "it is a libmdbx database, which liblmdb cannot read"},
      {kZip, "zip", "it is a zip archive that is still to be unpacked"},
      {kTar, "tar", "it is a tar archive that is still to be unpacked"},
      {kGzip, "gzip", "it is a gzip archive that is still to be unpacked"},
      {kBzip2, "bzip2", "it is a bzip2 archive that is still to be unpacked"},
      {kXz, "xz", "it is an xz archive that is still to be unpacked"},
      {kZstd, "zstd", "it is a zstd archive that is still to be unpacked"},
      {kSevenZip, "seven-zip", "it is a 7z archive that is still to be unpacked"},
      {kRar, "rar", "it is a RAR archive that is still to be unpacked"},
      {kNoKnownImage, "no-known-image", "it is in no known image format"},
      {kUnlikeTheOthers, "unlike-the-others", "it is cut short, corrupt, or not a sample like the others"},
      {kTooDeep, "too-deep", "it is nested past the limit of 200 levels"},
      {kLabel, "label", "label {}"},
      {kOtherShape, "other-shape", "{}, listed as {}"},
      {kTwoShapes, "two-shapes", "{} and {}"},
      {kTooLargeToLoad, "too-large-to-load", "it is past the limit of 1 GiB"},
      {kUnsupportedFormat, "unsupported-format", "dsverify has no decoder for this kind of {}"},
      {kSpecialFile, "special-file", "it is a FIFO, socket or device"},
      {kLinkLoop, "link-loop", "it is a link to a folder that contains it"},
      {kBrokenLink, "broken-link", "it is a link that leads nowhere"},
      {kTooManyPaths, "too-many-paths", "links lead to it by too many paths"},
      {kUnusableManifest, "unusable-manifest", "an outer manifest holds, and this one cannot be used ({})"},
      {kForeignList, "foreign-list", "it is a list of images, none of which is in the dataset"},
      {kTakenForImage, "taken-for-image", "is macOS metadata, and loaders will take it for an image"},
      {kTakenForClass, "taken-for-class",
       "is not data, and loaders that take folders for classes will count it as one"},
      {kEncrypted, "encrypted", "is encrypted"},
      {kUnknownVersion, "unknown-version", "has the unknown data version {}"},
      {kNoRecordsListed, "no-records-listed", "has no records in the manifest"},
      {kLittleEndianWriter, "little-endian-writer", "LMDB {} on a {}-bit little-endian machine"},
      {kBigEndianWriter, "big-endian-writer", "LMDB {} on a {}-bit big-endian machine"},
      {kLmdb10Writer, "lmdb-1.0-writer", "LMDB 1.0"},
      {kBehindLink, "behind-link", "a link leads from there to another file, or nowhere"},
      {kNotAFile, "not-a-file", "something other than a file is in its place"},
      {kHardLinks, "hard-links", "it has other hard links, which would change with it"},
      {kInTheWay, "in-the-way", "a file, a folder or a link of your own is in the way there"},
      {kInUse, "in-use", "the database is open in another program"},
      {kUnreadableReport, "unreadable-report", "it cannot be read: {}"},
      {kEmptyReport, "empty-report", "it is empty"},
      {kBrokenReport, "broken-report", "it is not the whole output of `dsverify check --json`"},
      {kNewerReport, "newer-report", "it needs a newer dsverify"},
      {kIncompleteReport, "incomplete-report",
       "it lacks fields that this dsverify writes, so merge it with the version that made it"},
      {kNoShard, "no-shard", "it was run without --shard"},
      {kOtherDivision, "other-division", "it is shard {}/{}, and the first is one of {}"},
      {kRepeatedShard, "repeated-shard", "shard {} is given twice"},
      {kOtherManifest, "other-manifest", "it was checked against another manifest than the first"},
      {kOtherOptions, "other-options",
       "it was checked with other options, or another dsverify, than the first"},
      {kOtherCopy, "other-copy", "it is of another copy than the first, or the files changed between them"},
      {kLimitedShard, "limited-shard", "--{} left part of it unchecked"},
      {kUnfinishedShard, "unfinished-shard", "it could not finish"},
      {kAbsentShards, "absent-shards", "there is no report of {} of the {} {shard|shards}: {}"},
      {kOutOfMemory, "out-of-memory", "memory ran out"},
      {kPixelsUnwritten, "pixels-unwritten", "it reported success, and left the picture blank"},
      {kHeaderRefused, "header-refused",
       "it does not know the subsampling, or reads another size than libjpeg does"},
      {kNoPixelsToUpload, "no-pixels-to-upload", "libjpeg gave no pixels for it, so nothing was uploaded"},
      {kOtherChecksum, "other-checksum", "its checksum in GPU memory is not the host's"},
      {kNoWorkingMemory, "no-working-memory", "it lacks the memory"},
      {kSizeOnDevice, "size-on-device", "{} takes {} MiB"},
      {kNoTarHeader, "no-tar-header", "it does not start as a tar archive does"},
      {kUnlikeFamily, "unlike-family", "it is no tar archive, as the shards that are numbered like it are"},
      {kCutInFirstHeader, "cut-in-first-header", "it ends before its first member"},
      {kCutInHeader, "cut-in-header", "it ends inside the header after {}"},
      {kCutInMember, "cut-in-member", "it ends inside {}"},
      {kNoEndMarker, "no-end-marker", "no end marker follows {}"},
      {kEndsWithoutMarker, "ends-without-marker", "it does not end with an end marker"},
      {kCutAfterEnd, "cut-after-end", "its last bytes are missing, after the end marker"},
      {kBadFirstHeader, "bad-first-header", "its first header is damaged"},
      {kBadChecksum, "bad-checksum", "the header after {} fails its checksum"},
      {kMalformedHeader, "malformed-header", "the header after {} is malformed"},
      {kZeroedHeader, "zeroed-header", "the header after {} is zeroed"},
      {kMoreAfterEnd, "more-after-end",
       "more follows the end marker after {}, as when archives are joined or a stretch is zeroed"},
      {kHeaderTooLong, "header-too-long",
       "the header after {} is past the limit of 16 MiB, or its name past that of 64 KiB"},
      {kArchivesTooDeep, "archives-too-deep", "archives are nested past the limit of 8 levels"},
      {kBadCompression, "bad-compression", "its compressed stream is corrupt ({})"},
      {kRepeatedMember, "repeated-member", "its sample has this name twice"},
      {kSplitsSample, "splits-sample",
       "it is a hidden file that splits a sample in two; on macOS, pack with COPYFILE_DISABLE=1"},
      {kNoLabelMember, "no-label-member", "no .cls member of its stem is next to it"},
      {kNoImageMember, "no-image-member", "no image of its stem is next to it"},
      {kUnclosedJson, "unclosed-json", "it is JSON that is cut short"},
      {kNoInteger, "no-integer", "it is not an integer"},
      {kUnreadableIndex, "unreadable-index", "it is named as an index of shards, and is not valid JSON"},

      {kNotOfFormat, "not-of-format", "it does not start as {} does"},
      {kNoFooter, "no-footer", "it does not end with {}"},
      {kCutBeforeRecord, "cut-before-record", "it ends before record {}"},
      {kUnlikeHeader, "unlike-header", "it has {} {byte|bytes}, and its header promises {}"},
      {kUnlikeDirectory, "unlike-directory", "{} is not where or as the directory says"},
      {kUnlikeOffsets, "unlike-offsets", "record {} does not fit between its offsets"},
      {kBadRecordHeader, "bad-record-header", "the header of record {} is damaged"},
      {kMoreAfterRecords, "more-after-records", "more follows the end of its records"},
      {kBadIndexLine, "bad-index-line", "line {} of its .idx file is not a key and an offset"},
      {kNoRecordAtOffset, "no-record-at-offset", "no record starts where its .idx file places {}"},
      {kEncryptedMember, "encrypted-member", "{} is encrypted"},
      {kUnknownMethod, "unknown-method", "{} is compressed by method {}, which dsverify does not read"},
      {kSplitArchive, "split-archive", "it is the last part of a split archive"},
      {kEncryptedFile, "encrypted-file", "it is encrypted"},
      {kUnknownCodec, "unknown-codec", "it is compressed in a way that dsverify does not read"},
      {kNewerVersion, "newer-version", "it uses a version or a type that dsverify does not know"},
      {kTooManyValues, "too-many-values", "it is past the limit of 4,096 values for each byte"},
      {kUnreadEncoding, "unread-encoding",
       "it is stored in an encoding that dsverify does not read, or is past the limit of 1 GiB"},
      {kNotFinite, "not-finite", "it has NaN or infinity in {} of its values"},
      {kNestedArchive, "nested-archive", "it is a container whose samples are not loaded inside an archive"},
      {kNoLabel, "no-label", "dataset.json gives it no label"},
      {kNoSuchMember, "no-such-member", "dataset.json labels it, and it is not there"},
      {kUnreadLabel, "unread-label", "its label is in an encoding that dsverify does not read"},
      {kLabelPastClasses, "label-past-classes", "label {}, where {} {class is|classes are} declared"},
      {kUnreadMember, "unread-member", "it is stored in a form that dsverify does not read"},
      {kUtf16, "utf16", "it is UTF-16, and has to be saved as UTF-8"},
      {kCutText, "cut-text", "it is cut short at byte {}"},
      {kZerosInText, "zeros-in-text", "it has zeros from byte {}, where text is due"},
      {kTooDeepText, "too-deep-text", "it is nested past the limit of {} levels"},
      {kPastLimit, "past-limit", "it is past the limit of {}"},
      {kDoesNotParse, "does-not-parse", "it does not parse at {}: {}"},
      {kOpenQuotation, "open-quotation", "it ends inside a quotation"},
      {kNoYamlMapping, "no-yaml-mapping", "it is not a YAML mapping, which needs a space after each colon"},
      {kLacksField, "lacks-field", "it has no {}"},
      {kRepeatedId, "repeated-id", "its id, {}, has been used before"},
      {kUnresolvedId, "unresolved-id", "its {} is {}, which the file does not define"},
      {kMalformedBox, "malformed-box", "its box is not four numbers"},
      {kBoxNotFinite, "box-not-finite", "its box has a NaN or an infinity"},
      {kInvertedBox, "inverted-box", "its box is inverted: {}"},
      {kEmptyBox, "empty-box", "its box is empty: {}"},
      {kOverhangingBox, "overhanging-box", "its box reaches outside the image: {}"},
      {kBadPolygon, "bad-polygon", "its segmentation is not a list of polygons of three or more points"},
      {kKeypointCount, "keypoint-count",
       "it has {} {number|numbers} for keypoints, and its category needs {}"},
      {kCategoriesInUse, "categories-in-use", "its annotations use {} {category|categories}"},
      {kClassCounts, "class-counts", "its nc is {}, and it has {} {name|names}"},
      {kLabelPastConfig, "label-past-config", "class {}, where {} has {} {class|classes}"},
      {kListedBy, "listed-by", "{} lists it"},
      {kOtherCase, "other-case", "there is {}, in another letter case"},
      {kOtherExtension, "other-extension", "there is {}, with another extension"},
      {kNotUtf8, "not-utf8", "its name is not UTF-8, so the list may be in another encoding"},
      {kSplitAbsent, "split-absent", "none of its images for {} is in the dataset"},
      {kPartnersAbsent, "partners-absent",
       "none of the files that go with its images is in the dataset, such as {}"},
      {kImagesUnlisted, "images-unlisted", "it has no row for some images, as when it has been cut"},
      {kNoImagesAt, "no-images-at", "it gives {} as {}, and there are no images there"},
      {kSplitWithoutLabels, "split-without-labels",
       "no image has any labels in {}/, so all count as background"},
      {kLabelsInOtherCase, "labels-in-other-case",
       "some labels are there only in another letter case or with the image's extension, where YOLO will not "
       "find them"},
      {kTooManyRecords, "too-many-records",
       "its records are past the limit of 20 million that annotations can refer to"},
      {kStatedSize, "stated-size", "{} gives {}, and it is {}"},
      {kRotatedSize, "rotated-size", "{} gives {}, and it is {} once its EXIF orientation, {}, is applied"},
      {kNoPartnerIn, "no-partner-in",
       "it was guessed to need {}, since at least nine samples in ten have theirs"},
      {kNoDeclaredPart, "no-declared-part", "the description says that it has {}"},
      {kNotListedBy, "not-listed-by",
       "the description says that {} lists it, since that part is not `optional: true`"},
      {kNotAsDeclared, "not-as-declared",
       "the description says that it is `{}`, and it cannot be read as that"},
      {kOtherFolder, "other-folder",
       "it names the folder {}, which is not there, and its images were guessed to be those in {}"},
      {kFewHavePartners, "few-have-partners",
       "only {} of {} samples have this part, so the rest may be lost or may need none\nIf each needs one: "
       "{}\nIf not: {}"},
      {kFewAreThere, "few-are-there",
       "only {} of its {} images are in {}, so the rest may be lost or it may mean others\nIf it means "
       "these: {}\nIf not: {}"},
      {kFewMasksFit, "few-masks-fit",
       "most of these do not have the size of their images, so they may be no masks\nIf they are: {}\nIf "
       "not: {}"},
      {kTwoOrders, "two-orders",
       "its rows go by position, and the samples can be sorted in two ways\nIf 10 comes before 2: {}\nIf 2 "
       "comes before 10: {}"},
      {kRowsNotCounted, "rows-not-counted",
       "rows can be counted only in text, a JSON list or a .npy array, of up to 1 GiB"},
      {kSamplesNotCounted, "samples-not-counted",
       "its samples lie in a container whose records cannot be put in order"},
      {kRawSize, "raw-size", "it has {} {byte|bytes}, where its shape takes {}"},
      {kNotEditable, "not-editable",
       "its rows would have to be cut, and clean cannot edit a file of its form, or one inside an archive"},
      {kRowsOutOfStep, "rows-out-of-step", "its rows go by position, and it is not known which is whose"},
      {kRowsOrOther, "rows-or-other",
       "if it has an entry for each sample, in order of their paths, add the part {}, and if it has no "
       "labels, add {}"},
      {kOnlyOther, "only-other", "if it has no labels, add {}"},
      {kKeysNamed, "keys-named",
       "its keys would have to be numbered anew, and other files go by their numbers or their order"},
      {kBoundsOfAPart, "bounds-of-a-part", "its classes and shape hold only when its own folder is checked"},
      {kPartnersWithoutImage, "partners-without-image", "some of these parts have no sample"},
      {kPartnerSize, "partner-size", "it is {}, and {} is {}"},
      {kPartnerRatio, "partner-ratio",
       "it is {}, and {} is {}, where the other pairs differ by a factor of {}"},
      {kRotatedPartner, "rotated-partner", "it is {}, and {} is {} once its EXIF orientation is applied"},
      {kMaskValue, "mask-value", "{}, where --classes is {}"},
      {kUnusedClasses, "unused-classes",
       "some classes never occur in the masks: {}. The values that do are {}"},
      {kEmptyClass, "empty-class", "it is empty"},
      {kClassOnlyHere, "class-only-here", "{} has no such class"},
      {kClassOnlyThere, "class-only-there", "only {} has this class"},
      {kInTwoSplits, "in-two-splits", "it is listed for {} and for {}"},
      {kSameAs, "same-as", "it is in {}, and {} has an exact copy as {}"},
      {kNearCopyOf, "near-copy-of", "it is in {}, and {} has a near copy as {}"},
      {kLinkedFromOther, "linked-from-other", "{} is a link to it, and would change too"},
      {kNoRowOfItsOwn, "no-row-of-its-own",
       "another split needs it, and it has no row in the training split that can be cut alone"},
      {kUnwantedShape, "unwanted-shape", "it is {}, as channels x height x width"},
      {kUnwantedPalette, "unwanted-palette", "it is {}, since its one channel has indices into a palette"},
      {kTooManyPixels, "too-many-pixels", "it has {} pixels, and MAX_IMAGE_PIXELS allows 178,956,970"},
      {kOversizedChunk, "oversized-chunk",
       "its text or colour profile unpacks to more than MAX_TEXT_CHUNK or MAX_TEXT_MEMORY allows"},
      {kNormalisedBoxes, "normalised-boxes",
       "all its boxes lie within one pixel, as if they were fractions of the image"},
      {kNoImageName, "no-image-name", "it names no image, as the others do"},
      {kColumnCount, "column-count", "line {} has {} {number|numbers}, where {} calls for {}"},
      {kOtherSplitsImages, "other-splits-images",
       "its images were found only among those for {}, so its own may be missing"},
      {kSplitWithoutPartners, "split-without-partners",
       "its images have no partners, as those of other splits do"},
      {kMasksOfOtherKind, "masks-of-other-kind",
       "a few masks have colour or 16 bits, where the others have one channel of indices"},
      {kMaskValuesUnread, "mask-values-unread",
       "some masks were not held to --classes, since they are not PNGs of one channel of up to 8 bits"},
      {kNoSignature, "no-signature", "{} could not be read: {}"},
      {kNoSshSignature, "no-ssh-signature", "its .sig file is not a signature that ssh-keygen has made"},
      {kUnknownSigner, "unknown-signer",
       "its signature is not by a key that --signers allows (ssh-keygen: {})"},
      {kSignatureFails, "signature-fails", "its signature does not hold for this manifest (ssh-keygen: {})"},
      {kNoStamps, "no-stamps", "the cache has no record of how this copy looked when its manifest was made"},
      {kOtherDemands, "other-demands", "the last run had other flags for decoding, or for --strict"},
      {kLeaksNeedAll, "leaks-need-all", "--no-leaks has to see every sample"},
      {kDamagedContainer, "damaged-container", "it is damaged, so copy it again first"},
      {kInNestedArchive, "in-nested-archive", "its bad samples are in an archive inside it"},
      {kArchiveHasHardLinks, "archive-has-hard-links", "some of its members are hard links to others"},
      {kIndexNotMendable, "index-not-mendable", "its index is of a kind that cannot be written again"},
      {kFormatNotCleaned, "format-not-cleaned", "only LMDB databases and tar archives can be rewritten"},
      {kInLinkedFolder, "in-linked-folder",
       "it lies behind a link to a folder, and clean writes only inside the dataset"},
      {kQuarantineHasAnother, "quarantine-has-another",
       "the quarantine has another file or a link under that path. Give --quarantine a new folder"},
      {kByteOrderMark, "byte-order-mark",
       "it starts with a byte order mark, at which Python's json stops. Save it without one"},
      {kOtherEncoding, "other-encoding",
       "it is not UTF-8, and Python stops there unless it is told the encoding"},
      {kWrongField, "wrong-field", "its {} has to be {}"},
      {kNotAnObject, "not-an-object", "it is not a JSON object"},
      {kNeededToEvaluate, "needed-to-evaluate",
       "{} of its annotations {has|have} no {}, without which pycocotools cannot evaluate"},
      {kZeroId, "zero-id", "its id is 0, so pycocotools scores a match with it as a miss"},
      {kBoxNotRelative, "box-not-relative", "its box is not in fractions of the image: {}"},
      {kUnevenLists, "uneven-lists", "the lists of its boxes' sides and classes differ in length"},
      {kBoxesReach, "boxes-reach", "{} has boxes that need {}, and it is {}"},
      {kBoxCount, "box-count", "it is said to have {} {box|boxes}, and has {}"},
      {kTooFewPoints, "too-few-points", "its {} has only {} {point|points}"},
      {kSharedImageId, "shared-image-id",
       "two of its images have one id, so it is not known which annotations are whose"},
      {kBackgroundClass, "background-class", "its class is 0, which detectors keep for the background"},
      {kOtherClassId, "other-class-id",
       "its id is {}, and {} gives it {}, so one split may be scored by the wrong classes"},
      {kUnlistedLabel, "unlisted-label", "its label, {}, is not among those that the file declares"},
      {kOtherImageNamed, "other-image-named", "it names {} as its image, and is named after {}"},
      {kRepeatedLine, "repeated-line", "line {} repeats an earlier one, and is dropped"},
      {kPoseWithoutShape, "pose-without-shape",
       "line {} looks like a pose, which Ultralytics cannot read since {} has no kpt_shape"},
      {kRareForm, "rare-form",
       "some files of labels have {} and the others {}, and a loader needs one form for all"},
      {kMostlyBackground, "mostly-background",
       "{} of {} images have no labels there, so they count as background"},
      {kStalePath, "stale-path",
       "its {} leads to {}, which is not there, so Ultralytics stops. The images were taken to be those in "
       "{}"},
      {kLabelsElsewhere, "labels-elsewhere", "YOLO looks for its labels in {}/, and they are in {}/"},
      {kStaleCache, "stale-cache", "it is older than {}, and some trainers use it all the same. Delete it"},
      {kSideTooShort, "side-too-short", "it is {}, and a side needs {} pixels"},
      {kNoImageForLoader, "no-image-for-loader", "it has no file that torchvision takes for an image"},
      {kNoRows, "no-rows", "it has a header and no rows"},
      {kTooManyCells, "too-many-cells", "it has {} cells, and pandas stops at more than {}"},
      {kSwallowedRows, "swallowed-rows",
       "it has a quotation that is not closed, and takes in the rows after it"},
      {kLooseName, "loose-name", "its loader takes the name as it is written, with any space or backslash"},
      {kRareShape, "rare-shape",
       "nearly all images are {}, as channels x height x width, and a batch cannot be stacked with these"},
      {kExtremeAspect, "extreme-aspect",
       "a few images are over {} times as long as they are wide, and may be resized to nothing"},
      {kSharedStem, "shared-stem",
       "some images differ only in their extensions, so they share any label or output that is named after "
       "them"},
      {kNoListedKey, "no-listed-key", "it has none of the keys that {} lists"},
      {kWideNumbers, "wide-numbers",
       "its values have {} bytes for each number of their shapes, where BasicSR and EDVR read one. Either "
       "the shapes are wrong, or its split needs `raw` in a description"},
      {kProgressiveRestarts, "progressive-restarts",
       "it is progressive and has restart markers, and nvJPEG refuses such a file or decodes it wrongly"},
      {kOtherVideo, "other-video",
       "it is in a format of video that dsverify does not read, such as an MPEG stream"},
      {kNoFrames, "no-frames", "it has no frames"},
      {kNoVideoTrack, "no-video-track", "it has no video track"},
      {kAllFramesLost, "all-frames-lost", "{}, so all of its frames are lost"},
      {kNoFrameLost, "no-frame-lost", "{}, though its {} {frame is|frames are} there"},
      {kLaterFramesLost, "later-frames-lost",
       "{}; {} {frame is|frames are} whole, and an unknown number are lost from {} s"},
      {kFramesLost, "frames-lost", "{}; of its {} {frame|frames}, {} {is|are} lost, from {} s"},
      {kAboutFramesLost, "about-frames-lost",
       "{}; of about {} {frame|frames}, about {} {is|are} lost, from {} s"},
      {kUnpacksShort, "unpacks-short", "it unpacks to {} {byte|bytes}, and its header promises {}"},
      {kUnreadFilter, "unread-filter", "it needs {}, which dsverify does not read"},
      {kBadObject, "bad-object", "{} cannot be read: {}"},
      {kRecordFailsChecksum, "record-fails-checksum", "something in it fails its checksum"},
      {kValueOfNoClass, "value-of-no-class", "it has a value that is negative, not whole, or at least {}"},
      {kStoreInShard, "store-in-shard", "its chunks are read only in a tar archive that has {} in its name"},
  });
}();

const ReasonRow& row_of(Reason reason) {
  const auto* row = std::find_if(kReasonRows.begin(), kReasonRows.end(),
                                 [&](const ReasonRow& each) { return each.reason == reason; });
  return kReasonRows.at(static_cast<size_t>(row - kReasonRows.begin()));
}

}  // namespace

std::string phrase(const Remark& remark) {
  if (remark.reason == Reason::kNone) return remark.detail;
  const std::vector<std::string_view> values = remark.values();
  std::string_view rest = row_of(remark.reason).phrase;
  std::string text;
  std::string_view value;
  for (size_t next = 0, open = 0; (open = rest.find('{')) != std::string_view::npos;) {
    const size_t close = rest.find('}', open);
    const std::string_view forms = rest.substr(open + 1, close - open - 1);
    text += rest.substr(0, open);
    if (forms.empty()) {
      value = next < values.size() ? values[next++] : "";
      text += or_empty_quotes(value);
    } else {
      const size_t bar = forms.find('|');
      text += value == "1" ? forms.substr(0, bar) : forms.substr(bar + 1);
    }
    rest.remove_prefix(close + 1);
  }
  return text.append(rest);
}

void put_into_words(Finding& finding) {
  finding.detail = phrase({finding.reason, finding.detail});
  for (Example& example : finding.examples) example.detail = phrase({example.reason, example.detail});
}

std::string_view name_of(Reason reason) { return row_of(reason).name; }

Reason reason_named(std::string_view name) {
  for (const ReasonRow& row : kReasonRows) {
    if (row.name == name) return row.reason;
  }
  return Reason::kNone;
}

}  // namespace dsverify::report
