// Findings about what a loader needs beyond good images.
#include <fmt/format.h>

#include "core/base/text.hpp"
#include "core/report/facts.hpp"
#include "core/report/phrases.hpp"

namespace dsverify::report {
namespace {

using enum Cause;
using fmt::format;

std::string place_of(const Facts& f) {
  return f.finding.path.empty() ? "the dataset" : printable(f.finding.path);
}

Explanation of_place(const Facts& f) {
  return {format("{}: {}", place_of(f), f.detail), list_examples(f.finding)};
}

// A flaw of the whole file has no examples.
Explanation of_flaws(const Facts& f, std::string_view whole, std::string_view noun, Lines advice) {
  if (f.finding.examples.empty())
    return {format("{} {}: {}", f.path, whole, f.detail), {}, std::move(advice)};
  return {format("{} has {}", f.path, counted(f.count, noun)), list_examples(f.finding), std::move(advice)};
}

Explanation of_missing_image(const Facts& f, Lines details) {
  if (!f.finding.examples.empty()) details.push_back("But " + printable(f.finding.examples[0].detail) + ".");
  return {format("{} is missing, and {} lists it", f.path, f.detail),
          std::move(details),
          {"Restore it or remove its line. Names have to match in case and in Unicode form."}};
}

std::string describe_it(const Facts& f) {
  return "To see the description that was used: dsverify describe " + f.dataset;
}

// Its detail has the doubt, and then a line for each way to settle it.
Explanation of_doubt(const Facts& f) {
  const std::vector<Line> lines = lines_of(f.finding.detail);
  Lines details = list_examples(f.finding);
  for (size_t i = 1; i < lines.size(); ++i) details.push_back(printable(lines[i].text));
  return {format("{}: {}", place_of(f), lines.empty() ? "" : printable(lines[0].text)),
          std::move(details),
          {"Either line settles it, in the dataset's dsverify.yaml.", describe_it(f)}};
}

Explanation of_leaks(const Facts& f) {
  return of_samples(
      f.finding, "is in two splits", "are in two splits",
      {"Remove it from one of them: `dsverify clean --no-leaks` takes leaks out of the training "
       "split. --list-bad FILE names every copy."});
}

}  // namespace

std::vector<Wording> loader_wordings() {
  return {
      {kBadAnnotation,
       [](const Facts& f) {
         return of_flaws(
             f, "cannot be used", "bad annotation",
             {"Loaders stop there, or quietly train on something else. Copy the file again, or correct it."});
       }},
      {kBadSpareAnnotation,
       [](const Facts& f) {
         return of_flaws(f, "cannot be used", "bad annotation",
                         {"No image set for training or validation lists it, so this matters only if your "
                          "loader reads every XML file."});
       }},
      {kOddAnnotation,
       [](const Facts& f) {
         return of_flaws(f, "is odd", "odd annotation", {"Some loaders drop or clip these, and some stop."});
       }},
      {kListedTwice,
       [](const Facts& f) -> Explanation {
         return {format("{} has {} that it has listed before", f.path, counted(f.count, "image")),
                 list_examples(f.finding),
                 {"Each is then trained on more than once."}};
       }},
      {kOddLayout, of_place},
      {kUnlikeTheRest, of_place},
      {kBadBoxes,
       [](const Facts& f) {
         return of_samples(f.finding, "has a bad box", "have bad boxes",
                           {"Loaders stop there, or quietly train on something else. Write it again from "
                            "corrected labels."});
       }},
      {kOddBoxes,
       [](const Facts& f) {
         return of_samples(f.finding, "has an odd box", "have odd boxes",
                           {"Some loaders drop or clip these, and some stop."});
       }},
      {kListOutOfOrder,
       [](const Facts& f) -> Explanation {
         return {format("{} does not have one record for each line of {}, in that order", f.path, f.detail),
                 list_examples(f.finding),
                 {"SSD pairs the two by position, so it scores detections as those of other images. Make "
                  "both from one list, unshuffled."}};
       }},
      {kLoaderDrops,
       [](const Facts& f) {
         return of_samples(f.finding, "is valid, but its loader drops it",
                           "are valid, but their loader drops them", {"Enlarge it, or remove it."});
       }},
      {kLoaderSkips,
       [](const Facts& f) -> Explanation {
         return {format("{} has {} with an extension that {} passes over", place_of(f),
                        counted(f.count, "image"), f.detail),
                 list_examples(f.finding),
                 {"It leaves them out without a word, and stops if a class is then empty.",
                  "Convert them to JPEG or PNG."}};
       }},
      {kClassWithoutImages,
       [](const Facts& f) -> Explanation {
         return {format("{} has {} at which torchvision's ImageFolder stops", place_of(f),
                        counted(f.count, "class folder")),
                 list_examples(f.finding),
                 {"Restore its images. If it is no class, move it away, or list it under `other` in "
                  "dsverify.yaml."}};
       }},
      {kListedLabel,
       [](const Facts& f) {
         return of_flaws(
             f, "has too many classes", "bad label",
             {format("--classes {} allows 0 to {}.", f.expected, f.finding.expected.value_or(1) - 1)});
       }},
      {kTooManyNames,
       [](const Facts& f) -> Explanation {
         return {format("the files of labels name {} classes, and --classes is {}", number(f.count),
                        number(f.expected)),
                 Lines{"The rarest come first:"} + list_examples(f.finding)};
       }},
      {kTooFewPredicted,
       [](const Facts& f) -> Explanation {
         return {format("{}: {}", f.path, f.detail),
                 {"Darknet trains on without those boxes."},
                 {"Correct `classes` in each [yolo] layer, and `filters` in the layer before it."}};
       }},
      {kListedRecordMissing,
       [](const Facts& f) -> Explanation {
         return {format("{} lacks {}", f.path, counted(f.count, "listed record")),
                 list_examples(f.finding),
                 {"It may have been built from another version of that list. Build it again."}};
       }},
      {kListedImageMissing, [](const Facts& f) { return of_missing_image(f, {}); }},
      {kGuessedMissing,
       [](const Facts& f) {
         return of_missing_image(
             f, {"Its folder is a guess, since at least nine in ten of the others are there."});
       }},
      {kOwnImageMissing,
       [](const Facts& f) -> Explanation {
         return {format("{} has the labels of {}, which is missing", f.path, f.detail),
                 {},
                 {"Restore the image, or remove its labels."}};
       }},
      {kPatternUnmatched,
       [](const Facts& f) -> Explanation {
         return {format("nothing matches {}, which the description has in its split {}", f.path, f.detail),
                 {},
                 {"Restore those files, or correct the pattern. Paths start at the dataset's folder."}};
       }},
      {kRowCount,
       [](const Facts& f) -> Explanation {
         return {format("{} has {}, and its split {} has {}", f.path, counted(f.actual, "row"), f.detail,
                        counted(f.expected, "sample")),
                 {},
                 {"Labels that go by position then belong to other samples. If its first line is a header, "
                  "give its part `header: true`."}};
       }},
      {kUnknownClass,
       [](const Facts& f) -> Explanation {
         return {
             format("{} has {} that the description's classes lack", place_of(f), counted(f.count, "name")),
             list_examples(f.finding)};
       }},
      {kUnsure, of_doubt},
      {kNotUnderstood,
       [](const Facts& f) -> Explanation {
         return {
             f.count == 1
                 ? format("{} looks like annotations, and nothing has read it", f.path)
                 : format("{} look like annotations, and nothing has read them", counted(f.count, "file")),
             f.count == 1 ? Lines{} : list_examples(f.finding),
             {"In dsverify.yaml, make each a part of a split, or list it under `other`.", describe_it(f)}};
       }},
      {kSplitMissing,
       [](const Facts& f) -> Explanation {
         return {format("{}: {}", f.path, f.detail), {}, {"Restore it, or correct the path."}};
       }},
      {kPartnerAbsent,
       [](const Facts& f) {
         return of_samples(
             f.finding, "lacks its partner", "lack their partners",
             {"Loaders that pair two sorted lists match every later image with the wrong partner."});
       }},
      {kPartnerSize,
       [](const Facts& f) {
         return of_samples(f.finding, "does not fit its image", "do not fit their images",
                           {"Make it again from its image."});
       }},
      {kMaskValue,
       [](const Facts& f) {
         return of_samples(f.finding, "has a value out of range", "have values out of range",
                           {"Masks hold class indices from 0, and 255 for pixels to ignore. Resize them only "
                            "by nearest neighbour."});
       }},
      {kStatedSize,
       [](const Facts& f) {
         return of_samples(f.finding, "has an unexpected size", "have unexpected sizes",
                           {"Boxes and masks then lie in the wrong place. OpenCV and Detectron2 apply an "
                            "EXIF rotation, and Pillow does not."});
       }},
      {kUnwantedShape,
       [](const Facts& f) {
         return of_samples(
             f.finding, "does not fit --shape", "do not fit --shape",
             {"Convert it, or have the loader do so. `dsverify inspect` names the rare kinds."});
       }},
      {kLoaderRefuses,
       [](const Facts& f) {
         return of_samples(f.finding, "is valid, but Pillow refuses it", "are valid, but Pillow refuses them",
                           {"Make it smaller, or raise that limit in your loader."});
       }},
      {kClassesDiffer,
       [](const Facts& f) -> Explanation {
         return {
             format("{} has class folders that have no images, or are unlike another split's", place_of(f)),
             list_examples(f.finding),
             {"Loaders number the folders of each split in order, so later classes get other indices. "
              "torchvision stops at an empty one."}};
       }},
      {kUnshuffled,
       [](const Facts& f) -> Explanation {
         return {format("{} is sorted by class, and not shuffled", f.path),
                 {},
                 {"Caffe reads it in order, so each batch has one class. Build it again with --shuffle."}};
       }},
      {kSplitOverlap, of_leaks},
      {kNearOverlap, of_leaks},
      {kNoSplits,
       [](const Facts& facts) -> Explanation {
         return {facts.detail.empty()
                     ? "--no-leaks did not find two splits to compare"
                     : fmt::format("--no-leaks left out the samples that are in no split: {}, such as {}",
                                   facts.count, facts.detail),
                 {},
                 {"A split is known by a word such as train, val or test in the name of a folder, a "
                  "container or a list.",
                  "A description can give a split any name."}};
       }},
  };
}

}  // namespace dsverify::report
