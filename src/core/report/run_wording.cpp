// Findings about the run itself: what kept it from a verdict.
#include <fmt/format.h>

#include "core/report/facts.hpp"
#include "core/report/phrases.hpp"
#include "dsverify/render.hpp"

namespace dsverify::report {
namespace {

using enum Cause;
using fmt::format;

Explanation no_manifest(const Facts& f) {
  Lines advice = {"Run `dsverify manifest` where the data was made, and copy its file here too.",
                  "To accept a check without one, add --no-manifest."};
  if (f.finding.path.empty() && !f.detail.empty())
    advice[0] = format("There is a list of checksums. To compare with it: dsverify check {} --manifest {}",
                       f.dataset, shell_word(f.finding.detail));
  if (!f.finding.path.empty()) return {"there is no manifest at " + f.path, {}, {advice[0]}};
  const Lines unseen = {"A changed byte inside a value or a file can go unseen."};
  if (!f.finding.count) return {"there is no manifest, so contents were not compared", unseen, advice};
  return {
      format("no manifest covers {} of {}", number(f.count), counted(f.finding.total.value_or(0), "file")),
      list_examples(f.finding) + unseen, advice};
}

}  // namespace

std::vector<Wording> run_wordings() {
  return {
      {kIdMismatch,
       [](const Facts& f) -> Explanation {
         return {
             "this is other data than --expect-id names",
             {"found    " + f.detail, "expected " + fmt::to_string(fmt::join(list_examples(f.finding), ""))}};
       }},
      {kOtherVersion,
       [](const Facts& f) -> Explanation {
         return {
             format("{} has become another version since the job started",
                    f.path.empty() ? "the dataset" : f.path),
             {},
             {"Give each version a folder of its own, so that a job can keep the one that it began with."}};
       }},
      {kOtherManifest,
       [](const Facts& f) -> Explanation {
         return {
             "this is another manifest than --expect-manifest names, so nothing was checked",
             {"found    " + f.detail, "expected " + fmt::to_string(fmt::join(list_examples(f.finding), ""))}};
       }},
      {kIdNotOfData,
       [](const Facts& f) -> Explanation {
         return {f.path + " is other data than --expect-id names, though its manifest claims that id",
                 {},
                 {"The manifest has been tampered with. Copy it and the data again from the source."}};
       }},
      {kManifestsDiffer,
       [](const Facts& f) -> Explanation {
         return {format("{} is overruled by another manifest, and disagrees with it on {}", f.detail,
                        counted(f.count, "file")),
                 list_examples(f.finding),
                 {"One of the two is out of date. Make it again, or remove it."}};
       }},
      {kNotChecked,
       [](const Facts& f) -> Explanation {
         return {format("{} went unchecked, and no option accounts for it",
                        f.count == 0 ? "some records" : counted(f.count, "file")),
                 {},
                 {"That is a fault in dsverify. Please report it, with the output of --json."}};
       }},
      {kNoManifest, no_manifest},
      {kManifestDamaged,
       [](const Facts& f) -> Explanation {
         return {format("the manifest {} cannot be used: {}", f.path, f.detail),
                 {},
                 {"Copy the manifest again from the source."}};
       }},
      {kManifestPartlyDamaged,
       [](const Facts& f) -> Explanation {
         return {
             format("the manifest {} is damaged in a part that this check did not need: {}", f.path,
                    f.detail),
             {},
             {"Naming or mending damaged records would need it. Copy the manifest again from the source."}};
       }},
      {kNothingSelected,
       [](const Facts&) -> Explanation {
         return {"--only matches no file", {}, {"Globs are held against paths relative to the dataset."}};
       }},
      {kGlobUnmatched,
       [](const Facts& f) -> Explanation {
         return {format("--only {} matches no file", shell_word(f.finding.detail)),
                 {},
                 {"Globs are held against paths relative to the dataset."}};
       }},
      {kShardsIncomplete,
       [](const Facts& f) -> Explanation {
         return {
             f.finding.path.empty() ? f.detail : format("{} does not count as a shard: {}", f.path, f.detail),
             {},
             {"Run every shard again on one copy, with the same options and --json."}};
       }},
      {kCannotWrite,
       [](const Facts& f) -> Explanation {
         return {format("{} could not be written: {}", f.path, f.detail),
                 {},
                 {"Nothing was left there. -o FILE chooses another place."}};
       }},
      {kCannotSpill,
       [](const Facts& f) -> Explanation {
         return {format("scratch space in {} failed: {}", f.path, f.detail),
                 {},
                 {"Large databases are sorted on disk. --tmp-dir DIR chooses another place."}};
       }},
      {kOutOfResources,
       [](const Facts& f) -> Explanation {
         return {"the check could not finish: " + f.detail, {}, {"Fewer --threads need less memory."}};
       }},
      {kCacheNotBypassed,
       [](const Facts&) -> Explanation {
         return {"this file system cannot bypass its cache, so --direct may have read memory"};
       }},
      {kBadSignature,
       [](const Facts& f) -> Explanation {
         return {
             "the manifest cannot be trusted, so nothing was checked",
             {f.detail},
             {"Copy the manifest and its .sig file again. They are made by `dsverify manifest --sign KEY`."}};
       }},
      {kSignatureUnchecked,
       [](const Facts& f) -> Explanation {
         return {"the signature could not be checked: " + f.detail,
                 {},
                 {"Install OpenSSH 8.2 or later, which Debian has in openssh-client."}};
       }},
      {kCannotSign,
       [](const Facts& f) -> Explanation {
         return {"the manifest could not be signed, so it was not written: " + f.detail,
                 {},
                 {"--sign takes a private SSH key, or the public half of one that ssh-agent holds."}};
       }},
      {kSignatureOutdated,
       [](const Facts& f) -> Explanation {
         return {
             "the old manifest was signed, and its signature does not fit the new one. To sign that, run: "
             "dsverify manifest " +
             f.dataset + " --update --sign KEY"};
       }},
      {kAllRead, [](const Facts& f) -> Explanation { return {"every file was read, because " + f.detail}; }},
      {kUnreachable,
       [](const Facts& f) -> Explanation {
         return {f.detail, {}, {"That says nothing of the data."}};
       }},
      {kNotListed,
       [](const Facts&) -> Explanation {
         return {"the server cannot list its files, so only those that the manifest names were looked for"};
       }},
  };
}

}  // namespace dsverify::report
