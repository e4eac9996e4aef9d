// Findings of repair and salvage.
#include <fmt/format.h>

#include "dsverify/render.hpp"
#include "report/phrases.hpp"
#include "report/wording.hpp"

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

std::optional<Explanation> explain_recovery(const Finding& finding) {
  const std::string path = printable(finding.path);
  const std::string detail = printable(finding.detail);
  switch (finding.cause) {
    case kRepaired:
      return {{format("mended {}: {} written and read back", path, size(finding.length.value_or(0)))}};
    case kRepairable:
      return {{format("would mend {}, writing {}", path, size(finding.length.value_or(0))),
               {},
               {"Run it again without --dry-run."}}};
    case kUnrepaired:
      return {{format("no copy has {} intact{}", path, byte_range(finding)),
               {},
               {"That was left as it is. Is --from the same folder of the same build?",
                "Add another copy with --from; with none, `dsverify salvage` saves a "
                "database's sound records."}}};
    case kRepairRefused: return {{format("{} was not mended: {}", path, detail)}};
    case kOtherData:
      return {{path + " is other data, not damage: it was written to, rebuilt or compacted after the "
                      "manifest was made",
               {},
               {"To replace it all the same, move it away and repair again."}}};
    case kNotAsWritten:
      return {{path + " does not read back as it was written",
               {},
               {"The drive is failing, or smaller than it claims. Use another."}}};
    case kRepairStopped:
      return {{"the repair stopped at " + detail,
               {},
               {"Nothing is worse than it was. Mend that, and the same command carries on."}}};
    case kNoManifestToRepairBy:
      return {{"there is no manifest to repair by",
               {"An absent or empty dataset takes its copy's, if that is whole and inside the copy."},
               {"To overwrite this one with what a manifest describes, name it with --manifest FILE."}}};
    case kNotCopied:
      return {{format("no manifest covers {} of the copy, which repair leaves out",
                      counted(finding.count.value_or(0), "file")),
               {},
               {"Run `dsverify manifest` on the whole of the copy."}}};
    case kNotSalvaged: return not_salvaged(finding);
    case kUnproven:
      return {{"without a manifest, the salvaged records are unproven",
               {"Some may be corrupt, or be versions that had been replaced or deleted."}}};
    case kLossUnknown:
      return {{path + " has no manifest, and its own count is lost or contradicted",
               {"The salvaged records are unproven, and may be too few or too many."}}};
    case kLaterCommitsDropped:
      return {{path + " has been written to since its manifest was made, and those changes were left out",
               {},
               {"To keep them, add --no-manifest."}}};
    case kIndexOutdated:
      return {{format("{} no longer holds in the new database", detail),
               {},
               {"Loaders will ask for keys that are gone: renumber the records, or rewrite the index."}}};
    default: return std::nullopt;
  }
}

}  // namespace dsverify::report
