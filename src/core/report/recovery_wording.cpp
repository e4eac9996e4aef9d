// Findings of repair, sync, salvage and clean.
#include <fmt/format.h>

#include "core/report/facts.hpp"
#include "core/report/phrases.hpp"
#include "dsverify/render.hpp"

namespace dsverify::report {
namespace {

using enum Cause;
using fmt::format;

Explanation not_salvaged(const Finding& finding) {
  const std::string path = printable(finding.path);
  if (finding.actual == 0U)
    return {format("no record of {} could be recovered, so nothing was written", path)};
  const uint64_t named = finding.count.value_or(0);
  const uint64_t lost =
      std::max(named, finding.total.value_or(0) - std::min(finding.total, finding.actual).value_or(0));
  Lines details = list_examples(finding);
  if (lost > named)
    details.push_back(format("{} went with their keys, and cannot be named.", number(lost - named)));
  return {format("{}: {} lost", path, counted(lost, "record") + (lost == 1 ? " is" : " are")),
          details,
          {"The new database has the rest. --list-bad FILE lists the lost keys."}};
}

Lines advice_when_unsure(const Facts& f) {
  return {"Nothing was cleaned. Your loader can skip what --list-bad FILE names.",
          "To say what belongs together, run `dsverify describe " + f.dataset +
              " --write` and edit dsverify.yaml.",
          "If you know that no label can shift, add --ignore clean-unsure."};
}

}  // namespace

std::vector<Wording> recovery_wordings() {
  return {
      {kRepaired,
       [](const Facts& f) -> Explanation {
         return {format("mended {}: {} written and read back", f.path, size(f.finding.length.value_or(0)))};
       }},
      {kRepairable,
       [](const Facts& f) -> Explanation {
         return {format("would mend {}, writing {}", f.path, size(f.finding.length.value_or(0))),
                 {},
                 {"Run it again without --dry-run."}};
       }},
      {kMovedBack,
       [](const Facts& f) -> Explanation { return {format("moved {} back to {}", f.detail, f.path)}; }},
      {kMovable,
       [](const Facts& f) -> Explanation {
         return {
             format("would move {} back to {}", f.detail, f.path), {}, {"Run it again without --dry-run."}};
       }},
      {kSourceDiffers,
       [](const Facts& f) -> Explanation {
         return {
             format("the copy is another version: {} disagrees on {}", f.detail, counted(f.count, "file")),
             list_examples(f.finding),
             {"repair restores this dataset's own version. For the copy's, repair into a new folder."}};
       }},
      {kUnrepaired,
       [](const Facts& f) -> Explanation {
         return {format("no copy has {} intact{}", f.path, byte_range(f.finding)),
                 {},
                 {"That was left as it is. Is --from the same folder of the same build?",
                  "Add another copy with --from; with none, `dsverify salvage` saves a "
                  "database's sound records."}};
       }},
      {kRepairRefused,
       [](const Facts& f) -> Explanation {
         return {format("{} was not {}: {}", f.path, f.whole.undo ? "put back" : "mended", f.detail)};
       }},
      {kOtherData,
       [](const Facts& f) -> Explanation {
         return {f.path +
                     " is other data, not damage: it was written to, rebuilt or compacted after the "
                     "manifest was made",
                 {},
                 {"To replace it all the same, move it away and repair again."}};
       }},
      {kNotAsWritten,
       [](const Facts& f) -> Explanation {
         return {f.path + " does not read back as it was written",
                 {},
                 {"The drive is failing, or smaller than it claims. Use another."}};
       }},
      {kRepairStopped,
       [](const Facts& f) -> Explanation {
         const char* command = f.whole.sync ? "sync" : "repair";
         return {format("the {} stopped at {}", f.whole.undo ? "undo" : command, f.detail),
                 {},
                 {"Mend that, and the same command carries on."}};
       }},
      {kNoManifestToRepairBy,
       [](const Facts&) -> Explanation {
         return {"there is no manifest to repair by",
                 {"An absent or empty dataset takes its copy's, if that is whole and inside the copy."},
                 {"To overwrite this one with what a manifest describes, name it with --manifest FILE."}};
       }},
      {kNotCopied,
       [](const Facts& f) -> Explanation {
         return {format("no manifest covers {} of the copy, so they are left out", counted(f.count, "file")),
                 {},
                 {"Run `dsverify manifest` on the whole of the copy."}};
       }},
      {kNotSalvaged, [](const Facts& f) -> Explanation { return not_salvaged(f.finding); }},
      {kUnproven,
       [](const Facts&) -> Explanation {
         return {"without a manifest, the salvaged records are unproven",
                 {"Some may be corrupt, or be versions that had been replaced or deleted."}};
       }},
      {kLossUnknown,
       [](const Facts& f) -> Explanation {
         return {f.path + " has no manifest, and its own count is lost or contradicted",
                 {"The salvaged records are unproven, and may be too few or too many."}};
       }},
      {kLaterCommitsDropped,
       [](const Facts& f) -> Explanation {
         return {f.path + " has been written to since its manifest was made, and those changes were left out",
                 {},
                 {"To keep them, add --no-manifest."}};
       }},
      {kIndexOutdated,
       [](const Facts& f) -> Explanation {
         return {format("{} no longer holds in the new database", f.detail),
                 {},
                 {"Loaders will ask for keys that are gone: renumber the records, or rewrite the index."}};
       }},
      {kUnlikeManifest,
       [](const Facts&) -> Explanation {
         return {"nothing was cleaned, because this copy differs from its manifest",
                 {},
                 {"If that is damage, run `dsverify repair` first.",
                  "If the change was meant, run `dsverify manifest --update` first, without --decode."}};
       }},
      {kCleanBlocked,
       [](const Facts& f) -> Explanation {
         return {format("nothing was cleaned, because {} cannot be changed: {}", f.path, f.detail)};
       }},
      {kCannotClean,
       [](const Facts& f) -> Explanation {
         return {format("{} cannot be cleaned: {}", f.path, f.detail),
                 {},
                 {"Your loader can skip the records that --list-bad FILE names."}};
       }},
      {kCleanUnfinished,
       [](const Facts& f) -> Explanation {
         return {"a clean of " + f.path + " was interrupted, so its lists and its samples may disagree",
                 {},
                 {"Run the same `dsverify clean` again."}};
       }},
      {kCleanStopped,
       [](const Facts& f) -> Explanation {
         return {format("clean stopped at {}: {}", f.path, f.detail),
                 {},
                 {"Nothing is lost. Mend that, and the same command carries on."}};
       }},
      {kOffsetsOutdated,
       [](const Facts& f) -> Explanation {
         return {f.path + " has the offsets of the old shard, so it is taken out too",
                 {},
                 {"Make it again, as with DALI's wds2idx."}};
       }},
      {kIndexMended,
       [](const Facts& f) -> Explanation {
         return {format("{} was written again, so that loaders ask only for the samples that are whole",
                        f.detail),
                 f.count == 0
                     ? Lines{}
                     : Lines{format("That leaves out {} of incomplete samples.", counted(f.count, "record"))},
                 f.actual == 0
                     ? Lines{}
                     : Lines{"Numbered keys were closed up. --keep-keys leaves them as they were."}};
       }},
      {kSyncUnfinished,
       [](const Facts& f) -> Explanation {
         return {"a sync or a repair of " + f.path +
                     " is unfinished, so it may be part one version and part another",
                 {},
                 {"Run the same command again."}};
       }},
      {kSyncNeeded,
       [](const Facts&) -> Explanation {
         return {"the dataset is not the source's version", {}, {"Run it again without --dry-run."}};
       }},
      {kLocalCommits,
       [](const Facts& f) -> Explanation {
         return {f.path + " has been written to, rebuilt or compacted here, so nothing was changed",
                 {},
                 {"To replace it all the same, move it away and run this again, or add --discard."}};
       }},
      {kDamagedAtSource,
       [](const Facts& f) -> Explanation {
         return {
             format("the source does not have {} intact{}", f.path, byte_range(f.finding)),
             {},
             {"Only what matches its digest is copied. Mend the source, and the same command carries on."}};
       }},
      {kFaultsAtSource,
       [](const Facts&) -> Explanation {
         return {"every file matches the Hub's hash, so the fault is in the commit, and nothing was changed",
                 {"Name another @REVISION, or add --ignore CODE to take this one as it is.",
                  "What has been fetched will not be fetched again."}};
       }},
      {kNoRoom,
       [](const Facts& f) -> Explanation {
         return {format("{} has too little room: it needs {}, and has {}", f.detail,
                        f.count != 0 ? counted(f.expected, "more file") : size(f.expected) + " more",
                        f.count != 0 ? "inodes for " + number(f.actual) : size(f.actual) + " free"),
                 {},
                 {"Nothing was changed. The old files stay until the new ones have come, unless you add "
                  "--discard."}};
       }},
      {kFileTooLarge,
       [](const Facts& f) -> Explanation {
         return {format("{} has {}, and no file here can have more than {}", f.path, size(f.expected),
                        size(f.actual)),
                 f.fat32().empty() ? Lines{"That is the limit of `ulimit -f`."}
                                   : Lines{"That is the most that FAT32 holds: use an exFAT or ext4 drive."},
                 {"Nothing was changed."}};
       }},
      {kSourceChanged,
       [](const Facts& f) -> Explanation {
         return {"the source changed while " + f.path + " was being fetched",
                 {},
                 {"Once it has settled, the same command carries on."}};
       }},
      {kNothingToSyncBy,
       [](const Facts& f) -> Explanation {
         return {f.detail + " has no manifest of its own to sync by, and a list of checksums will not do",
                 {},
                 {"Run `dsverify manifest` on it, or name one with --manifest."}};
       }},
      {kLabelsMayShift,
       [](const Facts& f) -> Explanation {
         return {format("{} may follow {} sample by sample, and clean cannot keep the two in step", f.detail,
                        f.path),
                 {},
                 advice_when_unsure(f)};
       }},
      {kCleanOfPart,
       [](const Facts& f) -> Explanation {
         if (!f.finding.path.empty()) {
           return {format("{} counts the samples of {}, and lies outside this dataset", f.detail, f.path),
                   {},
                   {"Nothing was cleaned. Clean the folder that holds both, which corrects the index too.",
                    "If you will correct it yourself, add --ignore clean-unsure."}};
         }
         return {
             f.detail + " may belong with this dataset, and lies outside it",
             list_examples(f.finding),
             {"Nothing was cleaned. Clean the folder that holds both, or add that line to dsverify.yaml."}};
       }},
      {kTooMuchToClean,
       [](const Facts& f) -> Explanation {
         return {format("{} of {} files and records would go", number(f.count),
                        number(f.finding.total.value_or(0))),
                 {},
                 {"Nothing was cleaned. Are --classes and --shape right, and is the download complete?",
                  "To go ahead, add --ignore clean-unsure."}};
       }},
      {kClassWouldGo,
       [](const Facts& f) -> Explanation {
         return {format("{} labels have a class that the dataset's list lacks, and their images would go",
                        number(f.count)),
                 {},
                 {"Nothing was cleaned. So many are more likely a whole class, which belongs in the list.",
                  "To go ahead, add --ignore clean-unsure."}};
       }},
      {kCleanDisturbed,
       [](const Facts& f) -> Explanation {
         return {f.path + " has changed since a clean was interrupted, so that clean cannot carry on",
                 {},
                 {format("Put the originals back with `cp -a {} {}`, and run this again.",
                         shell_word(f.finding.detail + "/."), f.dataset)}};
       }},
      {kUnexplained,
       [](const Facts& f) -> Explanation {
         return {
             format("clean does not know what {} is, and it may hold labels that go by position", f.detail),
             list_examples(f.finding), advice_when_unsure(f)};
       }},
      {kUnsureGuess,
       [](const Facts& f) -> Explanation {
         return {format("clean can only guess how {} goes with {}", f.detail, f.path),
                 {},
                 advice_when_unsure(f) + Lines{"It then follows its guess, which --dry-run shows first."}};
       }},
      {kFolderWouldEmpty,
       [](const Facts& f) -> Explanation {
         const std::string what =
             f.detail.empty() ? f.path : format("the class of {} in {}", f.detail, f.path);
         return {what + " would lose its last image, which stops a loader or renumbers the classes",
                 {},
                 advice_when_unsure(f)};
       }},
      {kSplitMayBeClass,
       [](const Facts& f) -> Explanation {
         return {format("clean cannot tell whether {} is the training split or a class", f.path),
                 {},
                 advice_when_unsure(f) + Lines{"It then takes the leaks out of that folder."}};
       }},
      {kGapInNumbers,
       [](const Facts& f) -> Explanation {
         return {f.path + " would leave a gap among numbered files, which a loader may count through",
                 {},
                 advice_when_unsure(f)};
       }},
      {kKeysKept,
       [](const Facts& f) -> Explanation {
         return {
             format("the records keep their keys and their index, since {} may hold their labels", f.detail),
             list_examples(f.finding),
             {"Loaders will ask for keys that are gone. If it is unrelated, say so in dsverify.yaml, or add "
              "--ignore clean-unsure."}};
       }},
      {kHoldsOtherDatasets,
       [](const Facts& f) -> Explanation {
         return {"nothing was changed, because this folder holds another dataset, which " + f.detail +
                     " describes",
                 {},
                 {"The source's files would go straight into this folder. Name a folder of their own."}};
       }},
  };
}

}  // namespace dsverify::report
