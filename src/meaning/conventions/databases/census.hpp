// One pass over a database's keys, for what the layouts' rules ask about them.
#pragma once

#include <map>

#include "formats/container/walk.hpp"
#include "meaning/conventions/databases/layouts.hpp"

namespace dsverify::conventions {

// Keys that differ only in their number.
struct Family {
  Bytes pattern{};
  std::string prefix{};
  uint64_t count = 0;
  uint64_t lowest = UINT64_MAX;
  uint64_t highest = 0;
  size_t fewest_digits = SIZE_MAX;
  size_t padded_to = 0;  // the longest number with a leading zero

  // False for "7" beside "007", where a number does not give its key.
  bool regular() const { return fewest_digits >= padded_to; }
  bool has(const NumberedKey& key) const { return key.pattern == pattern && key.prefix == prefix; }
  std::string key_of(uint64_t number) const;
  void add(const Family& more);
};

struct Census {
  explicit Census(const container::Walk& walk);

  uint64_t keys = 0;  // without bookkeeping
  bool backslashes = false;
  std::map<std::string, container::RecordState, std::less<>> bookkeeping;
  std::map<std::pair<Bytes, std::string>, Family> families;  // by pattern and prefix

 private:
  Census(const container::Walk& walk, const container::Records::Part& part);
  void add(Census& more);
};

// Each key of the main tree, once, in bytewise order.
void for_each_key(const container::Walk& walk,
                  const std::function<void(Bytes, const container::RecordCursor&)>& on_key,
                  const container::Records::Part& part = {});

}  // namespace dsverify::conventions
