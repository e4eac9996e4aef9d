// Findings about files and folders: unreadable, changed, missing or extra.
#include <fmt/format.h>

#include "core/report/facts.hpp"
#include "core/report/phrases.hpp"
#include "dsverify/render.hpp"

namespace dsverify::report {

namespace {

using enum Cause;
using fmt::format;

Explanation stand_in(const Facts& f) {
  return {format("{} is not the file that the manifest lists: {}", f.path, f.detail),
          f.affected("lost"),
          {f.copy_again()}};
}

}  // namespace

std::vector<Wording> file_wordings() {
  return {
      {kReadError,
       [](const Facts& f) -> Explanation {
         return {format("{} cannot be read{}: {}", f.path, byte_range(f.finding), f.detail),
                 f.affected("unreadable"),
                 {"The drive or the network is failing: see dmesg, and copy the source to another place."}};
       }},
      {kCannotRead,
       [](const Facts& f) -> Explanation {
         return {format("{} could not be read: {}", f.path, f.detail), f.affected("unverified")};
       }},
      {kFileTruncated,
       [](const Facts& f) -> Explanation {
         if (!f.detail.empty()) return stand_in(f);
         const bool all_named = f.finding.total || f.count == 0;
         const Lines unnamed =
             all_named ? Lines{} : Lines{"So are any that came after, which this manifest does not list."};
         return {f.arrived(), f.fat32() + f.affected("lost") + unnamed, {f.copy_again()}};
       }},
      {kFileCorrupt,
       [](const Facts& f) -> Explanation {
         if (!f.detail.empty()) return stand_in(f);
         if (f.finding.actual)
           return {format("{} has changed: it has {}, not {}", f.path, counted(f.actual, "byte"),
                          number(f.expected)),
                   f.affected("wrong, lost or new"),
                   {f.copy_again()}};
         return {
             format("{} has changed: its bytes differ from the manifest{}", f.path, byte_range(f.finding)),
             f.affected("wrong, lost or new"),
             {f.copy_again()}};
       }},
      {kFileMissing,
       [](const Facts& f) -> Explanation {
         return {f.path + " is missing" + (f.count != 0 ? ", with its " + counted(f.count, "record") : ""),
                 {},
                 {f.copy_again()}};
       }},
      {kFileMoved,
       [](const Facts& f) -> Explanation {
         return {format("{} has moved to {}", f.path, f.detail),
                 {},
                 {"Move it back, or if that was meant, " + f.renew()}};
       }},
      {kFolderGone,
       [](const Facts& f) -> Explanation {
         return {format("{} is gone, with its {}", f.path, counted(f.count, "file")),
                 list_examples(f.finding),
                 {f.copy_again()}};
       }},
      {kFolderMoved,
       [](const Facts& f) -> Explanation {
         return {format("{} of {} have moved to {}", counted(f.count, "file"), f.path,
                        f.detail.empty() ? "the top folder" : f.detail),
                 list_examples(f.finding),
                 {"Move them back, or if that was meant, " + f.renew()}};
       }},
      {kPlaceholder,
       [](const Facts& f) -> Explanation {
         return {format("{} is not here: {} is only iCloud's placeholder for it", f.path, f.detail),
                 {},
                 {"On the Mac that it came from, choose Download Now in Finder, then copy it again."}};
       }},
      {kDataFileMissing,
       [](const Facts& f) -> Explanation {
         if (f.detail.empty())
           return {f.path + " is missing, though its lock.mdb is there", {}, {f.copy_again()}};
         return {format("{} is missing, and {} is beside its lock.mdb", f.path, f.detail),
                 {},
                 {"Downloads from Google Drive rename large files. Rename it to data.mdb."}};
       }},
      {kFolderMissing,
       [](const Facts& f) -> Explanation {
         return {format("the empty folder {} is missing", f.path),
                 {},
                 {"Loaders number classes by folder, so labels can shift. Create it again."}};
       }},
      {kBrokenImageLink,
       [](const Facts& f) -> Explanation {
         return {f.path + " is a link that leads nowhere", {}, {"Restore its target, or remove it."}};
       }},
      {kFileExtra,
       [](const Facts& f) -> Explanation {
         return {f.path + " is not in the manifest, and a loader would pick it up",
                 {},
                 {"Remove it, or if it belongs, " + f.renew()}};
       }},
      {kEmptyFolder,
       [](const Facts&) -> Explanation {
         return {"the dataset has no files", {}, {"Is the path right, and is the drive mounted?"}};
       }},
      {kChanged,
       [](const Facts& f) -> Explanation {
         return {f.path + " changed during the check: it is being written right now",
                 {},
                 {"Wait for the writer or the copy to finish, then check again."}};
       }},
      {kHarmlessExtra, [](const Facts& f) -> Explanation { return {f.path + " is not in the manifest"}; }},
      {kFolderExtra,
       [](const Facts& f) -> Explanation {
         return {format("the folder {} has no images, and is not in the manifest", f.path),
                 {},
                 {"Loaders number classes by folder, so labels can shift."}};
       }},
      {kUnicodeForm,
       [](const Facts& f) -> Explanation {
         return {format("{} changed Unicode form, as on macOS", counted(f.count, "file name")),
                 list_examples(f.finding),
                 {"Their contents were compared. A list that names them will no longer find them."}};
       }},
      {kStrayFile,
       [](const Facts& f) -> Explanation {
         return {f.path + " " + f.detail, {}, {"Remove it."}};
       }},
      {kSkipped,
       [](const Facts& f) -> Explanation { return {format("{} was skipped: {}", f.path, f.detail)}; }},
      {kRotted,
       [](const Facts& f) -> Explanation {
         return {f.path + " no longer matches the manifest, though nothing has written to it",
                 {},
                 {"The drive may be failing. Mend it from a copy: dsverify repair " + f.dataset +
                      " --from SOURCE",
                  "If the change was meant, use --overwrite in place of --update."}};
       }},
      {kMostlyGone,
       [](const Facts& f) -> Explanation {
         return {
             format("{} of the old manifest's {} are gone, so it was not replaced", number(f.count),
                    counted(f.finding.total.value_or(0), f.detail)),
             {},
             {"Is every drive mounted, and has the copy finished? To see what is gone, run: dsverify check " +
                  f.dataset,
              "If that was meant, add --ignore mostly-gone."}};
       }},
      {kByProducts,
       [](const Facts& f) -> Explanation {
         return {
             "the manifest leaves out what version control and trainers keep here, unless it is made with "
             "--include GLOB",
             list_examples(f.finding)};
       }},
      {kUnlikeDownload,
       [](const Facts& f) -> Explanation {
         return {format("{} is not as it was downloaded from Hugging Face: it {}", f.path, f.detail),
                 {},
                 {"Download it again with --force-download. If the change was meant, add --ignore "
                  "unlike-download."}};
       }},
      {kOtherCommit,
       [](const Facts& f) -> Explanation {
         return {
             format("the download mixes commits: {} {} left from an earlier one, which the latest has "
                    "changed or dropped",
                    counted(f.count, "file"), f.count == 1 ? "is" : "are"),
             list_examples(f.finding),
             {"Remove them, and run the download again. If the mix is meant, add --ignore mixed-commits."}};
       }},
      {kCommitsUnproven,
       [](const Facts& f) -> Explanation {
         return {
             format("the download may mix commits: {} {} fetched for an earlier one, and the latest may have "
                    "changed or dropped {}",
                    counted(f.count, "file"), f.count == 1 ? "was" : "were", f.count == 1 ? "it" : "them"),
             list_examples(f.finding),
             {"Run the whole download again, and remove the files that are still named then."}};
       }},
      {kDownloadUnfinished,
       [](const Facts& f) -> Explanation {
         return {format("the download is unfinished: {} had only begun to arrive", counted(f.count, "file")),
                 list_examples(f.finding),
                 {"Run the download again. If they are not wanted, remove the client's .incomplete files."}};
       }},
      {kDownloadMayBeUnfinished,
       [](const Facts& f) -> Explanation {
         return {
             format("{} of this snapshot or of another had only begun to arrive", counted(f.count, "file")),
             list_examples(f.finding),
             {"Run the download again, and remove the .incomplete files that are still named then."}};
       }},
      {kDeclaredSplitAbsent,
       [](const Facts& f) -> Explanation {
         return {format("README.md declares {} of which no file is here", counted(f.count, "split")),
                 list_examples(f.finding),
                 {"If the download was interrupted, run it again. If they were left out on purpose, add "
                  "--ignore shard-missing."}};
       }},
      {kMayHaveRotted,
       [](const Facts& f) -> Explanation {
         return {
             format("{} changed, with no sign of a write since the old manifest", counted(f.count, "file")),
             list_examples(f.finding),
             {"That is how damage looks. If you did not change them, mend them from a copy. If you did, add "
              "--ignore backdated."}};
       }},
      {kBackdated,
       [](const Facts& f) -> Explanation {
         return {format("{} changed, with a time of modification from before the old manifest",
                        counted(f.count, "file")),
                 list_examples(f.finding),
                 {"That is also how damage looks. If you did not change them, copy them again and update "
                  "once more."}};
       }},
  };
}

}  // namespace dsverify::report
