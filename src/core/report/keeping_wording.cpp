// Findings about what is kept, about undo, and about datasets that are in use.
#include <fmt/format.h>

#include "core/report/facts.hpp"
#include "core/report/phrases.hpp"

namespace dsverify::report {

std::vector<Wording> keeping_wordings() {
  using enum Cause;
  using fmt::format;
  return {
      {kInUse,
       [](const Facts& f) -> Explanation {
         return {format("nothing was changed, because a job is using {}: it was started as process {}",
                        f.detail, f.actual),
                 {},
                 {"Wait for that job to end, or give the other version a folder of its own."}};
       }},
      {kReplaced,
       [](const Facts& f) -> Explanation {
         return {format("{} replaced or removed, and kept. To bring {} back, run: dsverify undo {}",
                        counted(f.count, "file") + (f.count == 1 ? " was" : " were"),
                        f.count == 1 ? "it" : "them", f.dataset),
                 list_examples(f.finding)};
       }},
      {kToBeReplaced,
       [](const Facts& f) -> Explanation {
         return {format("{} would be replaced or removed, and kept for `dsverify undo`",
                        counted(f.count, "file")),
                 list_examples(f.finding)};
       }},
      {kKeptDamaged,
       [](const Facts& f) -> Explanation {
         return {f.path + " is damaged, and it alone says where the bytes that were kept with it belong",
                 {},
                 {"Move it away to undo the commands before that one."}};
       }},
      {kLeftOut,
       [](const Facts& f) -> Explanation {
         return {f.path + " belongs to version control, and is left as it is, though the manifest lists it",
                 {},
                 {"Run `dsverify manifest --overwrite` at the source, and its manifest leaves it out too."}};
       }},
      {kNoRoomToKeep,
       [](const Facts& f) -> Explanation {
         return {format("{} has too little room to keep {} that may exist nowhere else", f.detail,
                        size(f.expected)),
                 {},
                 {"Nothing was replaced. Make room, and run the same command again.",
                  f.whole.undo ? "`undo --discard` deletes all that is kept."
                               : "To replace them without keeping them, add --discard."}};
       }},
      {kNothingKept,
       [](const Facts&) -> Explanation { return {"nothing is kept here, so there is nothing to undo"}; }},
      {kCannotPutBack,
       [](const Facts& f) -> Explanation {
         return {f.path + " cannot be put back: it has changed since, or what was kept of it is damaged",
                 {},
                 {"Nothing was changed. With --ignore undo-refused, the parts that were kept are written all "
                  "the same,",
                  "and what they overwrite is kept in its turn."}};
       }},
      {kPutBackElsewhere,
       [](const Facts&) -> Explanation {
         return {"these files were kept from another version than the one that is here now",
                 {},
                 {"See that they still fit the rest before you run `dsverify manifest --update`."}};
       }},
      {kUndoUnfinished,
       [](const Facts& f) -> Explanation {
         return {"an undo of " + f.path + " is unfinished, so it may be part one version and part another",
                 {},
                 {"Run `dsverify undo` again."}};
       }},
  };
}

}  // namespace dsverify::report
