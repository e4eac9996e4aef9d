#include "core/findings/shard_details.hpp"

#include <algorithm>

namespace dsverify {

std::optional<Finding> compare_sample_counts(const std::string& index, const std::string& path,
                                             uint64_t promised, uint64_t found) {
  if (found == promised) return std::nullopt;
  return Finding{.cause = found < promised ? Cause::kSamplesShort : Cause::kSamplesSurplus,
                 .path = path,
                 .detail = index,
                 .count = std::max(found, promised) - std::min(found, promised),
                 .expected = promised,
                 .actual = found};
}

}  // namespace dsverify
