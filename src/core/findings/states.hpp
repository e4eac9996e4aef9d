// From what was done with a file to the one state that it, and each of its records, ends in.
#pragma once

#include <array>

#include "dsverify/report.hpp"

namespace dsverify {

// Shards' reports carry these bits to `merge`.
using Marks = uint16_t;

namespace mark {
constexpr Marks kFinished = 1 << 0;  // all that this command does with such a file has been done
constexpr Marks kCompared = 1 << 1;
constexpr Marks kUnderstood = 1 << 2;
constexpr Marks kDecoded = 1 << 3;
constexpr Marks kIgnored = 1 << 4;
constexpr Marks kUnverified = 1 << 5;
constexpr Marks kFailed = 1 << 6;
constexpr Marks kExcluded = 1 << 7;

// The rest say which shard answers for a file.
constexpr Marks kSettled = 1 << 8;        // by the inventory, which is the same in every shard
constexpr Marks kOurs = 1 << 9;           // it is this shard's to read
constexpr Marks kShared = 1 << 10;        // several shards may have something to say of it
constexpr Marks kPartFinished = 1 << 11;  // this shard's part of it
constexpr Marks kWhole = 1 << 12;         // it is a container that this shard examined as one check would
}  // namespace mark

// What a finding says of its file.
Marks marks_of(Cause cause, Severity severity);

using State = uint64_t States::*;

// If the command `decodes`, comparing a file is not enough to have opened it.
State state_of(Marks marks, bool decodes);

// What the examination of one file came to.
struct Account {
  uint64_t samples_met() const { return decoded + clips + failed; }

  std::string path{};
  Marks marks = 0;
  uint64_t records = 0;
  uint64_t failed = 0;       // records that have an error
  uint64_t decoded = 0;      // images and tensors
  uint64_t not_decoded = 0;  // records
  uint64_t clips = 0;
  std::optional<uint64_t> samples{};  // if it was walked to its end
};

// How many of its file's records a finding says are wrong or lost.
uint64_t records_failed_by(const Finding& finding);
States states_of_records(const Account& account);

States& operator+=(States& states, const States& more);

// Sets the states and what follows from them. If something was left out and nothing says why, returns the
// finding that does.
std::optional<Finding> apply_states(const States& files, const States& records, Coverage& coverage);

// Each with its name in JSON.
constexpr auto kStateNames = std::to_array<std::pair<const char*, State>>({
    {"compared", &States::compared},
    {"decoded", &States::decoded},
    {"walked", &States::walked},
    {"failed", &States::failed},
    {"ignored", &States::ignored},
    {"unverified", &States::unverified},
    {"unopened", &States::unopened},
    {"excluded", &States::excluded},
    {"left_out", &States::left_out},
});

}  // namespace dsverify
