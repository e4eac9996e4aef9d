// What is known of each cause, from one table.
#pragma once

#include <span>

#include "dsverify/finding.hpp"

namespace dsverify {

using Traits = unsigned;

namespace trait {
// It accounts for a container's bytes not being the manifest's.
constexpr Traits kExplains = 1;
// If it is a container's first finding, it shows the map of the damage.
constexpr Traits kMapped = 2;
// Its offset or page is marked on that map.
constexpr Traits kLocated = 4;
// It says out of how many records, once they have been walked.
constexpr Traits kCounted = 8;
// It comes of comparing with the manifest, which knows that number without a walk.
constexpr Traits kByManifest = 16;
// If the manifest's source was let off it, so is a copy, even one whose bytes differ.
constexpr Traits kExcusable = 32;
// It comes of loading single records, so the counts of several shards add up.
constexpr Traits kBySample = 64;
// clean mends it, by taking out a sample or the rows that name one.
constexpr Traits kCleanable = 128;
// To --ignore it is to consent to one change, so a manifest does not record that.
constexpr Traits kForOneRun = 256;
}  // namespace trait

// Its `cause` in JSON.
std::string_view name_of(Cause cause);
// Before --ignore has had its say.
Severity severity_of(Cause cause);
bool has_trait(Cause cause, Traits trait);

// Whether any is an error in a file's bytes, and not in what they mean.
bool has_damage(std::span<const Cause> causes);
// Its place in a report, from 0. The order of the enumerators means nothing.
uint8_t rank_of(Cause cause);
Cause cause_of_rank(uint8_t rank);
size_t count_of_causes();

struct ByRank {
  bool operator()(Cause a, Cause b) const { return rank_of(a) < rank_of(b); }
};

std::optional<Cause> cause_named(std::string_view name);
std::optional<Cause> some_cause_of(std::string_view code);
// Whether a flaw of annotations that has this reason makes one image unusable, and says nothing of the
// others.
bool spoils_one_image(Reason reason);

// Whether it says that a sample does not load, has a wrong label, or does not fit its partner.
bool is_code_of_bad_sample(std::string_view code);

// Whether some error or warning has this code. What could not be verified cannot be ignored.
bool can_be_ignored(std::string_view code);

}  // namespace dsverify
