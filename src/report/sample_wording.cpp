// Findings about a dataset's own index, and about samples that do not load.
#include <fmt/format.h>

#include "dsverify/render.hpp"
#include "report/phrases.hpp"
#include "report/wording.hpp"

namespace dsverify::report {
namespace {

using enum Cause;
using fmt::format;

std::optional<Explanation> of_index(const Finding& finding) {
  const std::string path = printable(finding.path);
  const std::string index = printable(finding.detail);
  const uint64_t count = finding.count.value_or(0);
  const Lines examples = list_examples(finding);
  switch (finding.cause) {
    case kPromisedKey:
      return {{format("{} lacks {} of the {} that {} promises", path, number(count),
                      counted(finding.total.value_or(0), "key"), index),
               examples,
               {finding.actual
                    ? format("Its keys are numbered from {}, and loaders read them from {}. Renumber them.",
                             *finding.actual, finding.expected.value_or(0))
                    : "Its writer dropped them. Loaders will fail there, or quietly use another sample: "
                      "build it again."}}};
    case kIndexAbsent:
      return {{format("{} has no {} key: its build did not finish, or the key was lost", path, index),
               {},
               {"Writers store that key last. See the writer's log, and build it again."}}};
    case kIndexCorrupt:
      return {{format("{}: its index, {}, cannot be read", path, index), {}, {"Build it again."}}};
    case kListedImageMissing:
      return {{format("{} is missing, and {} lists it", path, index),
               {},
               {"Restore it or remove its line. Names have to match in case and in Unicode form."}}};
    case kBeyondIndex:
      return {{format("{} has {} that {} does not cover", path, counted(count, "key"), index),
               examples,
               {"Loaders will not see them. An earlier, larger build in the same place leaves this."}}};
    case kKeyGaps:
      return {{format("{} skips {} in its keys", path, counted(count, "number")),
               examples,
               {"Writers such as Caffe's skip the images that they cannot read: see the writer's log."}}};
    case kUnreadLines:
      return {{format(
          "{}: line {} was skipped, with any like it: it is not UTF-8 of the form `key.png (h,w,c) level`",
          path, finding.actual.value_or(0))}};
    case kListedShape:
      return {{format("{}: meta_info.txt gives the wrong shape for {}", path, counted(count, "image")),
               examples}};
    default: return std::nullopt;
  }
}

}  // namespace

Explanation of_samples(const Finding& finding, std::string_view one, std::string_view many, Lines advice) {
  const std::string path = printable(finding.path);
  if (finding.examples.empty())
    return {format("{} {}: {}", path, one, printable(finding.detail)), {}, std::move(advice)};
  const uint64_t count = finding.count.value_or(0);
  return {format("{}: {} {}", path, counted(count, "sample"), count == 1 ? one : many),
          list_examples(finding), std::move(advice)};
}

std::optional<Explanation> explain_samples(const Finding& finding) {
  const std::string detail = printable(finding.detail);
  switch (finding.cause) {
    case kDecodeFailed:
      return of_samples(finding, "does not load", "do not load",
                        {"Replace or remove what does not load. --list-bad FILE writes the whole list."});
    case kLabelRange:
      return of_samples(
          finding, "has a label out of range", "have labels out of range",
          {format("--classes {} allows 0 to {}. `dsverify inspect` shows the labels that there are.",
                  finding.expected.value_or(0), finding.expected.value_or(1) - 1)});
    case kTooManyClasses:
      return {{format("{} has {} class folders, and --classes is {}",
                      finding.path.empty() ? "the dataset" : printable(finding.path),
                      number(finding.actual.value_or(0)), number(finding.expected.value_or(0))),
               {},
               {"Loaders number every folder, an empty or hidden one too. `dsverify inspect` lists them."}}};
    case kForeignLabels:
      return {{"no label file is in YOLO's format, so they were skipped",
               {format("In {}, {}.", printable(finding.path), detail)}}};
    case kNoLabels:
      return {{"--classes found no label to check", {}, {"`dsverify inspect` shows what the samples are."}}};
    case kOddSample: return of_samples(finding, "loads, but is odd", "load, but are odd", {});
    case kMixedShapes:
      return {
          {format("{} has raw Datums of more than one shape, such as {}", printable(finding.path), detail),
           {},
           {"Caffe takes a batch's shape from its first record, so it has to crop them."}}};
    case kNothingDecoded:
      return {{"no sample is in a format that dsverify can load",
               {},
               {"`dsverify inspect` shows what the values are. All else is checked without decoding."}}};
    case kNoDecoder:
      return {{"some images need the OpenCV module, and it could not be loaded: " + detail,
               {},
               {"JPEG, PNG and GIF were decoded. For the others, install OpenCV's imgcodecs and build "
                "dsverify with it."}}};
    default: return of_index(finding);
  }
}

}  // namespace dsverify::report
