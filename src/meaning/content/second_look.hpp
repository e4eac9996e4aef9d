// Loads some chosen samples again, by the same judges as the decode phase, so each is read as it was then.
#pragma once

#include "formats/container/format.hpp"
#include "integrity/dataset/run.hpp"
#include "meaning/content/decoding.hpp"

namespace dsverify::content {

// It reports nothing, and passes over what it cannot read. Its functions are called from many threads.
struct SecondLook {
  // A member of a shard comes with the others of its sample.
  void take(Run& run, DescriptionCheck* described, std::span<const Location> locations) const;

  sample::Keep keep{};
  std::function<void(const Location&, sample::Sample&)> on_sample{};  // in any state
  std::function<void(const Location&, Bytes content)> on_content{};   // for each file and record
  // These containers are read only so far.
  std::map<std::string, uint64_t> last_offsets{};
};

// The key itself, or in a shard the stem that the members of its sample share.
Bytes key_of_sample(const container::Format& format, Bytes key);

}  // namespace dsverify::content
