#include "meaning/infer/ratios.hpp"

#include <cmath>
#include <map>

namespace dsverify::infer {

Ratio ratio_of(const model::Size& sample, const model::Size& partner, bool is_mask) {
  constexpr double kLargestRatio = 32;
  const bool shrinks = sample.width >= partner.width;
  const model::Size& large = shrinks ? sample : partner;
  const model::Size& small = shrinks ? partner : sample;
  const double exact = static_cast<double>(large.width) / small.width;
  for (const double ratio :
       {std::round(exact), std::round(is_mask ? exact : 4 * exact) / (is_mask ? 1 : 4)}) {
    const auto fits = [&](double whole, double part) {
      return is_mask ? whole == part * ratio : std::abs(whole / ratio - part) < 1;
    };
    if (ratio <= kLargestRatio && fits(large.width, small.width) && fits(large.height, small.height))
      return shrinks ? ratio : -ratio;
  }
  return 0;
}

Ratio ratio_of(const Pair& pair, bool is_mask) {
  const Ratio upright = ratio_of(pair.sample->upright(), pair.part->upright(), is_mask);
  return upright != 0 ? upright : ratio_of(pair.sample->size, pair.part->size, is_mask);
}

std::optional<Ratio> usual_ratio(const std::vector<Pair>& pairs, bool are_masks) {
  std::map<Ratio, size_t> votes;
  size_t cast = 0;
  for (const Pair& pair : pairs) {
    if (!pair.sample->has_size() || !pair.part->has_size()) continue;
    ++votes[ratio_of(pair, are_masks)];
    ++cast;
  }
  if (cast == 0) return std::nullopt;
  if (2 * votes[1] >= cast) return 1;
  for (const auto& [ratio, count] : votes) {
    if (ratio != 0 && 2 * count >= cast) return ratio;
  }
  return 0;
}

}  // namespace dsverify::infer
