// Closes the gaps in a database's numbered keys.
#pragma once

#include <map>
#include <set>

#include "formats/container/walk.hpp"
#include "meaning/conventions/databases/layouts.hpp"

namespace dsverify::recover {

using KeySet = std::set<std::string, std::less<>>;

// The numbers that samples should have.
struct NumberRange {
  uint64_t first = 0;
  uint64_t count = 0;

  bool contains(uint64_t number) const { return number >= first && number - first < count; }
  bool operator==(const NumberRange&) const = default;
};

// A series is the keys of the main tree that differ only in their number, such as label-1 and label-2. A
// sample is the keys that have one number in all the series that run side by side.
class Renumbering {
 public:
  // It changes no key until one of the next three has succeeded.
  Renumbering(const container::Walk& walk, const KeySet& dropped);

  // For an index that promises the series of this layout. Samples that lack a part go too.
  bool close_promised(const conventions::Layout& layout, std::optional<uint64_t> count);
  bool close_listed(const std::vector<std::string>& keys);
  // Where there is no index: only if the dropped keys are of a series that counts from 0 or 1 with no gap.
  bool close_unbroken();

  uint64_t samples_before() const { return range_.count; }
  uint64_t samples_after() const { return survivors_.size(); }
  // Whether any key gets another number.
  bool moves_keys() const {
    return !survivors_.empty() && survivors_.back() + 1 != range_.first + survivors_.size();
  }
  // Whether the key is of a series that is closed up.
  bool follows(Bytes key) const;
  // Null if the key goes.
  std::optional<std::string> new_key(Bytes key) const;

 private:
  struct Series {
    Bytes pattern;  // as layouts have it, if it is one of theirs
    uint64_t count = 0;
    uint64_t lowest = UINT64_MAX;
    uint64_t highest = 0;
    size_t width = 0;  // to which its numbers are padded
    enum class Role { kUnrelated, kAccompanies, kRequired } role = Role::kUnrelated;

    NumberRange span() const { return {lowest, highest - lowest + 1}; }
  };

  void accompany_within(NumberRange range);
  bool close(NumberRange range);

  const container::Walk& walk_;
  const KeySet& dropped_;
  std::map<std::string, Series> series_;
  NumberRange range_;
  std::vector<uint64_t> survivors_;  // their old numbers, in order
};

}  // namespace dsverify::recover
