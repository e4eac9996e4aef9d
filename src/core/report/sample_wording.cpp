// Findings about a dataset's own index, and about samples that do not load.
#include <fmt/format.h>

#include "core/report/facts.hpp"
#include "core/report/phrases.hpp"
#include "dsverify/render.hpp"

namespace dsverify::report {

using enum Cause;
using fmt::format;

std::vector<Wording> sample_wordings() {
  return {
      {kPromisedKey,
       [](const Facts& f) -> Explanation {
         return {format("{} lacks {} of the {} that {} promises", f.path, number(f.count),
                        counted(f.finding.total.value_or(0), "key"), f.detail),
                 list_examples(f.finding),
                 {f.finding.actual
                      ? format("Its keys are numbered from {}, and loaders read them from {}. Renumber them.",
                               *f.finding.actual, f.expected)
                      : "Its writer dropped them. Loaders will fail there, or quietly use another sample: "
                        "build it again."}};
       }},
      {kIndexAbsent,
       [](const Facts& f) -> Explanation {
         return {format("{} has no {} key: its build did not finish, or the key was lost", f.path, f.detail),
                 {},
                 {"Writers store that key last. See the writer's log, and build it again."}};
       }},
      {kIndexCorrupt,
       [](const Facts& f) -> Explanation {
         return {format("{}: its index, {}, cannot be read", f.path, f.detail), {}, {"Build it again."}};
       }},
      {kKeyListedTwice,
       [](const Facts& f) -> Explanation {
         return {format("{} has {} that {} lists more than once", f.path, counted(f.count, "key"), f.detail),
                 list_examples(f.finding),
                 {"Samples of one name overwrote each other, and only the last is left. Give each its own "
                  "key, and build it again."}};
       }},
      {kBeyondIndex,
       [](const Facts& f) -> Explanation {
         return {format("{} has {} that {} does not cover", f.path, counted(f.count, "key"), f.detail),
                 list_examples(f.finding),
                 {"Loaders will not see them. An earlier, larger build in the same place leaves this."}};
       }},
      {kKeyGaps,
       [](const Facts& f) -> Explanation {
         return {format("{} skips {} in its keys", f.path, counted(f.count, "number")),
                 list_examples(f.finding),
                 {"Writers such as Caffe's skip the images that they cannot read: see the writer's log."}};
       }},
      {kUnreadLines,
       [](const Facts& f) -> Explanation {
         return {format(
             "{}: line {} was skipped, with any like it: it is not UTF-8 of the form `key.png (h,w,c) level`",
             f.path, f.actual)};
       }},
      {kListedShape,
       [](const Facts& f) -> Explanation {
         return {format("{}: its index gives the wrong shape for {}", f.path, counted(f.count, "image")),
                 list_examples(f.finding)};
       }},
      {kDecodeFailed,
       [](const Facts& f) -> Explanation {
         return of_samples(
             f.finding, "does not load", "do not load",
             {"Replace what does not load, if you can. --list-bad FILE writes the whole list."});
       }},
      {kLabelRange,
       [](const Facts& f) -> Explanation {
         return of_samples(
             f.finding, "has a label out of range", "have labels out of range",
             {format("--classes {} allows 0 to {}. `dsverify inspect` shows the labels that there are.",
                     f.expected, f.finding.expected.value_or(1) - 1)});
       }},
      {kUndeclaredLabel,
       [](const Facts& f) -> Explanation {
         return of_samples(
             f.finding, "has a label out of range", "have labels out of range",
             {"Classes are numbered from 0. Correct the label, or add its class to the dataset's list."});
       }},
      {kTooManyClasses,
       [](const Facts& f) -> Explanation {
         return {format("{} has {} class folders, and --classes is {}",
                        f.finding.path.empty() ? "the dataset" : printable(f.finding.path), number(f.actual),
                        number(f.expected)),
                 {},
                 {"Loaders number every folder, an empty or hidden one too. `dsverify inspect` lists them."}};
       }},
      {kNoLabels,
       [](const Facts&) -> Explanation {
         return {"--classes found no label to check", {}, {"`dsverify inspect` shows what the samples are."}};
       }},
      {kOddSample,
       [](const Facts& f) -> Explanation {
         return of_samples(f.finding, "loads, but is odd", "load, but are odd", {});
       }},
      {kMixedShapes,
       [](const Facts& f) -> Explanation {
         return {format("{} has raw Datums of more than one shape, such as {}", printable(f.finding.path),
                        f.detail),
                 {},
                 {"Caffe takes a batch's shape from its first record, so it has to crop them."}};
       }},
      {kNothingDecoded,
       [](const Facts&) -> Explanation {
         return {"no sample is in a format that dsverify can load",
                 {},
                 {"`dsverify inspect` shows what the values are. All else is checked without decoding."}};
       }},
      {kNoImageLoads,
       [](const Facts& f) -> Explanation {
         return {f.path + " should hold images, and none is in a format that dsverify can load",
                 {},
                 {"`dsverify inspect` shows what the values are. All else is checked without decoding."}};
       }},
      {kNotDecoded,
       [](const Facts& f) -> Explanation {
         return of_samples(f.finding, "was not decoded", "were not decoded",
                           {"Try your own loader on what is named."});
       }},
      {kNoDecoder,
       [](const Facts& f) -> Explanation {
         return {"some samples need a module that could not be loaded: " + f.detail,
                 {},
                 {"JPEG, PNG and GIF were decoded. For the others, install the libraries that "
                  "docs/building.md lists, and build dsverify with them."}};
       }},
  };
}

}  // namespace dsverify::report
