// A walk finds every record of a container, whatever its format: what it is asked, and what it returns.
#pragma once

#include <functional>
#include <memory>
#include <span>

#include "core/findings/notes.hpp"
#include "core/hash/extent.hpp"
#include "core/io/source.hpp"
#include "formats/container/record.hpp"

namespace dsverify::container {

// Longer values are hashed in pieces, and a visitor is told only their size.
constexpr uint64_t kLargestVisitedValue = kGiB;

struct Value {
  uint32_t tree = 0;
  Bytes tree_name{};
  Bytes key;
  uint64_t size = 0;
  Bytes bytes;  // shorter than `size` if they are not at hand
};

// Called from many threads.
using Visitor = std::function<void(std::span<const Value>)>;

struct WalkPlan {
  // It reads no values, but for those that `chosen` is then set to ask for.
  static WalkPlan for_keys(const hash::Kernel& kernel) {
    return {.kernel = kernel, .wanted = [](uint64_t) { return false; }};
  }

  hash::Kernel kernel;
  bool hash_records = false;
  // If not empty, filled with the digests of the first `extents_length` bytes, from the same reads.
  std::span<hash::ExtentDigest> extents{};
  uint64_t extents_length = 0;
  hash::Algorithms extent_algorithms = hash::Algorithms::kBoth;
  // If set, given every byte of the file. Not for a database, and not with `wanted`.
  hash::WholeDigest* whole = nullptr;
  // If set, the header is known to be unchanged, and so is each byte range for which this holds.
  std::function<bool(uint64_t offset, uint64_t size)> unchanged{};
  // With `unchanged`: the source's keys are in order, so unchanged records may stand as ranges of keys.
  bool trust_ranges = false;
  bool has_named_trees = true;
  // If set, only the extents for which it holds are hashed, and only the values that start in them
  // are read. The others count as unchanged.
  std::function<bool(uint64_t offset)> wanted{};
  // If set, the values of these keys are read too. Not for a database.
  std::function<bool(Bytes key)> chosen{};
  // A table otherwise only counts the rows that it does not read.
  bool lists_unread_rows = false;
  // A walk for a few samples may end at the first record that starts after this. Not for a database.
  uint64_t last_offset = UINT64_MAX;
  // Given the values that were read.
  Visitor visit{};
  // If set, each member that was read and for which it holds is also given to `open`, from any thread,
  // however long it is. The visitor may then be told only its size. Only for archives.
  std::function<bool(Bytes key)> opens{};
  std::function<void(Bytes key, const io::Source& member)> open{};
};

// A set of records with keys of its own. Most formats have only the main one.
struct Tree {
  std::string name{};    // empty for the main tree
  uint16_t flags = 0;    // the format's own, which are part of the dataset id
  uint64_t entries = 0;  // as the container counts them; a named tree is an entry of the main one
  bool repeats_keys = false;
  Loss loss = Loss::kNone;  // the worst that befell a part of it
  bool order_known = true;  // whether its keys have an order that can be checked
};

// Which cause accounts for each way in which a record can be wrong.
struct Damage {
  static Damage all_of(Cause cause) { return {cause, cause, cause, cause, cause, cause}; }
  Cause cause_of(Loss loss) const {
    return loss == Loss::kCut ? cut : loss == Loss::kBroken ? broken : unreadable;
  }

  Cause cut = Cause::kTruncated;
  Cause broken = Cause::kStructure;
  Cause unreadable = Cause::kReadError;
  Cause corrupt = Cause::kRecordCorrupt;
  Cause missing = Cause::kRecordMissing;
  Cause extra = Cause::kRecordExtra;
  uint64_t zeros_from = UINT64_MAX;  // where a zeroed tail starts: `broken` accounts for what lies in it
};

struct Walk {
  std::vector<Tree> trees;  // sorted by name; records refer to them by index
  std::unique_ptr<Records> records;
  uint64_t record_count = 0;  // those whose key was seen
  uint64_t samples = 0;       // if records come in groups, how many groups
  bool sound = true;          // nothing is cut or broken, so every key was seen
  // Keys come from counting past damage, or from another file, so a sound record may have a wrong one.
  bool keys_in_doubt = false;
  Notes notes;  // what the format's own rules have to say
  Damage damage;
};

}  // namespace dsverify::container
