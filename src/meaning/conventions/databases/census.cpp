#include "meaning/conventions/databases/census.hpp"

#include <fmt/format.h>

#include "core/base/parallel.hpp"

namespace dsverify::conventions {

std::string Family::key_of(uint64_t number) const {
  return fmt::format("{}{:0{}}{}", prefix, number, std::max<size_t>(padded_to, 1),
                     pattern.ends_with('*') ? "_*" : "");
}

void Family::add(const Family& more) {
  count += more.count;
  lowest = std::min(lowest, more.lowest);
  highest = std::max(highest, more.highest);
  fewest_digits = std::min(fewest_digits, more.fewest_digits);
  padded_to = std::max(padded_to, more.padded_to);
}

void for_each_key(const container::Walk& walk,
                  const std::function<void(Bytes, const container::RecordCursor&)>& on_key,
                  const container::Records::Part& part) {
  const bool duplicates = walk.trees[0].repeats_keys;
  std::string previous;
  for (container::RecordCursor cursor(*walk.records, part); cursor.in_tree(0); cursor.next()) {
    if (duplicates && std::exchange(previous, cursor.key()) == cursor.key()) continue;
    on_key(cursor.key(), cursor);
  }
}

Census::Census(const container::Walk& walk) {
  const std::vector<container::Records::Part> parts = walk.records->parts();
  std::mutex mutex;
  parallel::for_each_index(parts.size(), [&](size_t i) {
    Census some(walk, parts[i]);
    const std::lock_guard lock(mutex);
    add(some);
  });
}

void Census::add(Census& more) {
  keys += more.keys;
  backslashes = backslashes || more.backslashes;
  bookkeeping.merge(more.bookkeeping);
  // Merging leaves behind the families that both have.
  families.merge(more.families);
  for (const auto& [id, family] : more.families) families.at(id).add(family);
}

Census::Census(const container::Walk& walk, const container::Records::Part& part) {
  Family* family = nullptr;
  const auto count = [&](Bytes key, const container::RecordCursor& cursor) {
    const std::optional<NumberedKey> numbered = NumberedKey::parse(key);
    if (!numbered && is_bookkeeping(key)) {
      bookkeeping.emplace(key, cursor.state());
      return;
    }
    ++keys;
    if (!numbered) {
      backslashes = backslashes || key.find('\\') != Bytes::npos;
      return;
    }
    if (family == nullptr || !family->has(*numbered)) {
      const std::string prefix(numbered->prefix);
      family =
          &families.try_emplace({numbered->pattern, prefix}, Family{numbered->pattern, prefix}).first->second;
    }
    const Bytes digits = numbered->digits;
    family->add({.count = 1,
                 .lowest = numbered->number,
                 .highest = numbered->number,
                 .fewest_digits = digits.size(),
                 .padded_to = digits.size() > 1 && digits[0] == '0' ? digits.size() : 0});
  };
  for_each_key(walk, count, part);
}

}  // namespace dsverify::conventions
