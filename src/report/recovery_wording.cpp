// Findings of repair and salvage.
#include <fmt/format.h>

#include "dsverify/render.hpp"
#include "report/facts.hpp"
#include "report/phrases.hpp"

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
       [](const Facts& f) -> Explanation { return {format("{} was not mended: {}", f.path, f.detail)}; }},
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
         return {"the repair stopped at " + f.detail,
                 {},
                 {"Nothing is worse than it was. Mend that, and the same command carries on."}};
       }},
      {kNoManifestToRepairBy,
       [](const Facts&) -> Explanation {
         return {"there is no manifest to repair by",
                 {"An absent or empty dataset takes its copy's, if that is whole and inside the copy."},
                 {"To overwrite this one with what a manifest describes, name it with --manifest FILE."}};
       }},
      {kNotCopied,
       [](const Facts& f) -> Explanation {
         return {
             format("no manifest covers {} of the copy, which repair leaves out", counted(f.count, "file")),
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
                 {"Damage is for `dsverify repair`, and a change that was meant is for `dsverify manifest "
                  "--update`."}};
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
      {kNotRenumbered,
       [](const Facts& f) -> Explanation {
         return {f.path + " keeps its keys, which look like numbers",
                 {},
                 {"A loader that counts through them will ask for those that are gone."}};
       }},
      {kMayBeParallel,
       [](const Facts& f) -> Explanation {
         return {format("{} has as many lines as {} had, and keeps them all", f.path, f.detail),
                 {},
                 {"If your loader reads the two side by side, take the same lines out of it, or labels will "
                  "shift."}};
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
                 {format("Numbered keys were closed up, and {} of incomplete samples left out.",
                         counted(f.count, "record"))},
                 {"To keep every record under its old key, add --keep-keys."}};
       }},
      {kStillNamed,
       [](const Facts& f) -> Explanation {
         return {format("{} mentions {}, which is taken out", f.path, f.detail),
                 {},
                 {"It is in no form that clean can mend. If your loader reads it, take that entry out."}};
       }},
  };
}

}  // namespace dsverify::report
