// Findings about containers that are not databases, and about the indexes and families of shards.
#include <fmt/format.h>

#include "core/report/facts.hpp"
#include "core/report/phrases.hpp"
#include "dsverify/render.hpp"

namespace dsverify::report {

using enum Cause;
using fmt::format;

namespace {

// A total is charged to the index itself.
std::string samples_against_index(const Facts& f) {
  const std::string holder = f.path == f.detail ? "the shards have" : f.path + " has";
  return format("{} {}, and {} promises {}", holder, counted(f.actual, "sample"), f.detail,
                number(f.expected));
}

std::string of_absent_shards(const Facts& f) {
  return format("{} of {} {} missing", number(f.count),
                counted(f.finding.total.value_or(0), "numbered shard"), f.count == 1 ? "is" : "are");
}

Explanation of_nested_archives(const Facts& f, std::string_view state) {
  const uint64_t count = f.finding.faults.value_or(0);
  return {
      format("{} holds {} that {} {}", f.path, counted(count, "archive"), count == 1 ? "is" : "are", state),
      list_examples(f.finding) +
          Lines{format("{}: {}.", count == 1 ? "Its fault" : "The first one's fault", f.detail)},
      {"They were most likely damaged before they were packed. Fetch them again, and pack them anew."}};
}

Explanation of_damaged_members(const Facts& f, std::string_view state) {
  return {
      format("{} holds {} that {} {}", f.path, counted(f.count, "file"), f.count == 1 ? "is" : "are", state),
      list_examples(f.finding),
      {"They were most likely damaged before they were packed. Fetch them again, and pack them anew."}};
}

}  // namespace

std::vector<Wording> container_wordings() {
  return {
      {kWrongFormat,
       [](const Facts& f) -> Explanation {
         return {format("{} is not what its name says: {}", f.path, f.detail),
                 {},
                 {"Put the real file in its place, then run: dsverify check " + f.dataset}};
       }},
      {kUnknownFormat,
       [](const Facts& f) -> Explanation {
         return {format("{} is not what its name says: {}", f.path, f.detail),
                 {"It was taken as a plain file, and nothing inside it was checked."}};
       }},
      {kContainerCut,
       [](const Facts& f) -> Explanation {
         if (f.finding.faults) return of_nested_archives(f, "truncated");
         return {
             format("{} is truncated: {}", f.path, f.detail),
             {"Whatever came after that is lost, and loaders may stop there without an error."},
             {f.copy_again(), "If the source ends there too, its writer was stopped, or never closed it."}};
       }},
      {kContainerBroken,
       [](const Facts& f) -> Explanation {
         if (f.finding.faults) return of_nested_archives(f, "broken");
         const std::string place = f.finding.offset ? " at byte " + number(*f.finding.offset) : "";
         return {format("{} has a broken structure{}: {}", f.path, place, f.detail),
                 list_examples(f.finding) + Lines{"Loaders may stop there without an error."},
                 {f.copy_again()}};
       }},
      {kContainerZeroed,
       [](const Facts& f) -> Explanation {
         return {format("{} has {} of zeros after {}, where more members should be", f.path,
                        size(f.finding.length.value_or(0)), f.detail),
                 {"An interrupted download or copy leaves this: the full length, and part of the data."},
                 {f.copy_again(), "If it was written with a large `tar -b`, add --ignore structure."}};
       }},
      {kMemberCut, [](const Facts& f) { return of_damaged_members(f, "truncated"); }},
      {kMemberBroken, [](const Facts& f) { return of_damaged_members(f, "broken"); }},
      {kHeaderMissing,
       [](const Facts& f) -> Explanation {
         return {format("{} has {} and no header that describes {}", f.path, counted(f.count, "chunk"),
                        f.count == 1 ? "it" : "them"),
                 list_examples(f.finding),
                 {"Copy it again, with its hidden files."}};
       }},
      {kChunksAbsent,
       [](const Facts& f) -> Explanation {
         return {format("{}: {} of its {} {} absent", f.path, number(f.count),
                        counted(f.finding.total.value_or(0), "chunk"), f.count == 1 ? "is" : "are"),
                 {"That is legal, and they read as the fill value. Only a manifest can tell whether they "
                  "were lost."}};
       }},
      {kChecksumFails,
       [](const Facts& f) -> Explanation {
         if (f.count == 0)
           return {format("{} has data that fails its checksum", f.path), {}, {f.copy_again()}};
         return {format("{}: {}", f.path, f.records("fails its checksum", "fail their checksums")),
                 list_examples(f.finding),
                 {f.copy_again()}};
       }},
      {kPartlyChecked,
       [](const Facts& f) -> Explanation {
         return {format("{} was not checked in full: {}", f.path, f.detail),
                 {"A manifest would still prove that its bytes have not changed."}};
       }},
      {kWrappedZip,
       [](const Facts& f) -> Explanation {
         return {format("{} is larger than 4 GiB and lacks zip64, as archives from old versions of macOS do",
                        f.path),
                 {"Python's zipfile and unzip refuse such an archive, even if it is whole."},
                 {"Unpack it on a Mac with `ditto -x -k`, and pack it again with `zip`."}};
       }},
      {kNoEndMarker,
       [](const Facts& f) -> Explanation {
         return {format("{} ends after a whole batch, with no end marker", f.path),
                 {"That is legal, but it is also what a cut or a stopped writer leaves."},
                 {"Compare its number of rows with what you expect."}};
       }},
      {kIndexShort,
       [](const Facts& f) -> Explanation {
         return {format("the .idx file of {} lacks its last {}", f.path, counted(f.count, "record")),
                 {"Loaders that go by the index leave those out without an error."},
                 {"Copy the .idx file again. If it is short on purpose, add --ignore record-missing."}};
       }},
      {kUnindexedRecords,
       [](const Facts& f) -> Explanation {
         return {format("{} has {} that its .idx file does not list", f.path, counted(f.count, "record")),
                 {"Loaders that go by the index leave those out."}};
       }},
      {kUnlabelled,
       [](const Facts& f) -> Explanation {
         return {
             format("{}: its images and its dataset.json disagree on {}", f.path, counted(f.count, "name")),
             list_examples(f.finding),
             {"Make the archive again with StyleGAN's dataset_tool.py."}};
       }},
      {kMemberAbsent,
       [](const Facts& f) {
         return of_samples(
             f.finding, "lacks a member that others have", "lack a member that others have",
             {"WebDataset stops there. Pack the shard again, with each sample's files together.",
              "If some samples are unlabelled on purpose, add --ignore pair-mismatch."});
       }},
      {kNotDownloaded,
       [](const Facts& f) -> Explanation {
         return {format("{} of the repository's {} {} not downloaded", number(f.count),
                        counted(f.finding.total.value_or(0), "file"), f.count == 1 ? "was" : "were"),
                 list_examples(f.finding),
                 {"If the download was interrupted, run it again. If they were left out on purpose, add "
                  "--ignore not-downloaded."}};
       }},
      {kZeroPadding,
       [](const Facts& f) -> Explanation {
         return {format("{} has {} of zeros after {}, which is more than writers usually add", f.path,
                        size(f.finding.length.value_or(0)), f.detail),
                 {},
                 {"If a download was interrupted, members are lost. Compare it with its source."}};
       }},
      {kListedShardMissing,
       [](const Facts& f) -> Explanation {
         return {format("{} is missing, and {} lists it", f.path, f.detail),
                 {},
                 {"Fetch it. If you meant to keep only some shards, add --ignore file-missing."}};
       }},
      {kCompanionMissing,
       [](const Facts& f) -> Explanation {
         return {format("{} is missing, and {} needs it for the shards beside it", f.path, f.detail),
                 {},
                 {"Fetch it, or write the shards again. For another loader, add --ignore file-missing."}};
       }},
      {kCountedShardMissing,
       [](const Facts& f) -> Explanation {
         return {
             of_absent_shards(f) + ", by the count in their names",
             list_examples(f.finding),
             {"Fetch what is missing. If you meant to keep only some shards, add --ignore file-missing."}};
       }},
      {kSamplesShort,
       [](const Facts& f) -> Explanation {
         return {samples_against_index(f),
                 {},
                 {"Epochs will be short, or repeat samples. Fetch the shards again, or correct the index."}};
       }},
      {kSamplesSurplus,
       [](const Facts& f) -> Explanation {
         return {samples_against_index(f), {}, {"Loaders that count by the index will leave the rest out."}};
       }},
      {kUnlikeIndex,
       [](const Facts& f) -> Explanation {
         if (!f.finding.actual)
           return {
               format("{} does not have the checksum that {} gives", f.path, f.detail), {}, {f.copy_again()}};
         return {format("{} has {}, and {} gives {}", f.path, counted(f.actual, "byte"), f.detail,
                        number(f.expected)),
                 {},
                 {f.copy_again()}};
       }},
      {kSplitAbsent,
       [](const Facts& f) -> Explanation {
         return {format("{} lists {}{}, and none is here", f.path, counted(f.count, "shard"),
                        f.detail.empty() ? "" : " of the split " + f.detail),
                 list_examples(f.finding),
                 {"If they were left out on purpose, add --ignore shard-missing."}};
       }},
      {kShardGap,
       [](const Facts& f) -> Explanation {
         return {of_absent_shards(f),
                 list_examples(f.finding),
                 {"If they were left out on purpose, add --ignore shard-missing."}};
       }},
  };
}

}  // namespace dsverify::report
