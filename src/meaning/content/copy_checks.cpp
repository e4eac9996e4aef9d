#include "meaning/content/copy_checks.hpp"

#include <algorithm>

#include "meaning/content/description_check.hpp"
#include "meaning/content/second_look.hpp"
#include "meaning/copies/duplicates.hpp"
#include "meaning/copies/leaks.hpp"
#include "meaning/profile/profiler.hpp"

namespace dsverify::content {
namespace {

Cause cause_of_leak(bool is_exact) { return is_exact ? Cause::kSplitOverlap : Cause::kNearOverlap; }

Remark remark_on(const Leak& leak) {
  const Location& original = leak.original;
  if (leak.location == original) return Remark::of(Reason::kInTwoSplits, {leak.original_split, leak.split});
  const std::string record = original.key ? ":" + io::join(original.database, *original.key) : "";
  return Remark::of(leak.is_exact ? Reason::kSameAs : Reason::kNearCopyOf,
                    {leak.split, leak.original_split, original.path + record});
}

copies::LeakObserver reporter_of_leaks(Reporter& reporter, LeakedFromTraining& leaked) {
  const auto on_leak = [&](const Leak& leak) {
    reporter.blame(leak.location, cause_of_leak(leak.is_exact), remark_on(leak));
  };
  const auto on_original = [&](const Location& location, bool is_exact) {
    reporter.list(location, cause_of_leak(is_exact));
  };
  const auto on_trained = [&](const copies::Original::Copy& copy) {
    if (reporter.is_ignored(copy.location.path, Cause::kSplitOverlap)) return;
    const bool is_only_trained = std::ranges::all_of(
        copy.standings, [](const copies::Standing& each) { return each.split == copies::kTraining; });
    (is_only_trained ? leaked.samples : leaked.listed_twice).push_back(copy.location);
  };
  return {on_leak, on_original, on_trained};
}

}  // namespace

std::vector<Leak> check_copies(Run& run, const Checking& checking, LeakedFromTraining& leaked) {
  const Decoding& decoding = checking.decoding;
  copies::Originals& originals = *decoding.originals;
  const auto load_again = [&](std::span<const Location> locations, const sample::Keep& keep,
                              const auto& on_sample) {
    SecondLook{keep, on_sample}.take(run, decoding.described, locations);
  };
  const auto near = copies::NearCopies::find(
      originals, decoding.counts_duplicates ? copies::Among::kAll : copies::Among::kSplits, load_again,
      run.runtime.io.tmp_dir);
  for (const std::string& path : near.changed) checking.reporter.add({Cause::kChanged, path});

  copies::Leaks leaks = copies::Leaks::find(
      originals, near.pairs,
      decoding.no_leaks ? reporter_of_leaks(checking.reporter, leaked) : copies::LeakObserver());
  if (decoding.no_leaks && !leaks.has_two_splits) {
    checking.reporter.add({Cause::kNoSplits});
  } else if (decoding.no_leaks && leaks.in_no_split != 0 && !decoding.described->has_splits_from_lists()) {
    checking.reporter.add(
        {.cause = Cause::kNoSplits, .detail = leaks.first_in_no_split.path, .count = leaks.in_no_split});
  }
  if (decoding.counts_duplicates) {
    Profile& profile = decoding.profiler->profile();
    profile.overlaps = std::move(leaks.overlaps);
    copies::count_duplicates(originals, near.pairs, profile);
  }
  return std::move(leaks.first);
}

}  // namespace dsverify::content
