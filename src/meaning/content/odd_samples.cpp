#include "meaning/content/odd_samples.hpp"

#include <algorithm>

#include "meaning/infer/series.hpp"

namespace dsverify::content {

using namespace model;

namespace {

// With more, the images are of mixed sizes.
constexpr size_t kMostShapes = 32;
// Fewer images say nothing of what is usual.
constexpr uint64_t kFewestAlike = 9;
// Lines of text are more oblong than this, and photographs seldom.
constexpr uint64_t kOblong = 3;
constexpr uint64_t kExtreme = 20;

}  // namespace

void OddSamples::add(const Peers& peers, const Location& location, const Shape& shape) {
  const auto [shorter, longer] = std::minmax(shape.width, shape.height);
  const std::lock_guard lock(mutex_);
  Tally& tally = tallies_[peers];
  ++tally.count;
  if (tally.by_shape.size() <= kMostShapes) tally.by_shape[shape].add(location);
  if (longer > kOblong * shorter) ++tally.oblong;
  if (longer > kExtreme * shorter) tally.extreme.add(location);
}

// Most loaders resize, and many do not convert. So another size has to be rarer than other channels.
void OddSamples::report_rare_shapes(const Checking& checking, const Tally& tally) {
  const auto& [usual, alike] =
      *std::ranges::max_element(tally.by_shape, {}, [](const auto& each) { return each.second.count; });
  if (tally.by_shape.size() > kMostShapes || alike.count < kFewestAlike ||
      !infer::is_nearly_all(alike.count, tally.count))
    return;
  const bool has_one_size = 100 * alike.count >= 99 * tally.count;
  Finding finding = finding_with(Cause::kUnlikeTheRest, "", Remark::of(Reason::kRareShape, {usual.text()}));
  uint64_t odd = 0;
  for (const auto& [shape, some] : tally.by_shape) {
    if (shape == usual || (shape.channels == usual.channels && !has_one_size)) continue;
    odd += some.count;
    for (const Location& location : some.locations)
      add_example(finding, checking.tree.path_of(location), {.detail = shape.text()});
  }
  finding.count = odd;
  if (odd != 0) checking.reporter.add(std::move(finding));
}

void OddSamples::report(const Checking& checking) const {
  for (const auto& [peers, tally] : tallies_) {
    report_rare_shapes(checking, tally);
    const uint64_t usual = tally.count - tally.oblong;
    if (tally.extreme.count == 0 || usual < kFewestAlike || !infer::is_nearly_all(usual, tally.count))
      continue;
    Finding finding = finding_with(Cause::kUnlikeTheRest, "",
                                   Remark::of(Reason::kExtremeAspect, {std::to_string(kExtreme)}));
    for (const Location& location : tally.extreme.locations)
      add_example(finding, checking.tree.path_of(location));
    finding.count = tally.extreme.count;
    checking.reporter.add(std::move(finding));
  }
}

// Where most have such a twin and no parts, the twins are more likely the two sides of a pair.
void report_shared_stems(const Checking& checking) {
  for (const Split& split : checking.description.splits) {
    std::vector<Item*> samples = checking.relations.samples_of(split);
    const auto differ_in_ending = [](const Item* a, const Item* b) {
      return infer::ending_of(*a) != infer::ending_of(*b);
    };
    if (std::ranges::adjacent_find(samples, differ_in_ending) == samples.end()) continue;
    const auto stem_of = [](const Item* item) { return std::pair(item->folder, image_stem(item->name)); };
    std::ranges::stable_sort(samples, {}, stem_of);
    Finding finding = finding_with(Cause::kUnlikeTheRest, "", Remark::of(Reason::kSharedStem, {}));
    for (size_t i = 0; i < samples.size(); ++i) {
      const auto is_twin = [&](size_t other) {
        return other < samples.size() && stem_of(samples[other]) == stem_of(samples[i]);
      };
      if (is_twin(i - 1) || is_twin(i + 1)) add_example(finding, checking.path_of(*samples[i]));
    }
    if (finding.count &&
        (2 * *finding.count <= samples.size() || !std::ranges::all_of(split.parts, &Part::is_document)))
      checking.reporter.add(std::move(finding));
  }
}

}  // namespace dsverify::content
