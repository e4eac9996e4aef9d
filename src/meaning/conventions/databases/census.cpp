#include "meaning/conventions/databases/census.hpp"

#include <fmt/format.h>

namespace dsverify::conventions {

std::string Family::key_of(uint64_t number) const {
  return fmt::format("{}{:0{}}{}", prefix, number, std::max<size_t>(padded_to, 1),
                     pattern.ends_with('*') ? "_*" : "");
}

void for_each_key(const container::Walk& walk,
                  const std::function<void(Bytes, const container::RecordCursor&)>& on_key) {
  const bool duplicates = walk.trees[0].repeats_keys;
  std::string previous;
  for (container::RecordCursor cursor(*walk.records); cursor.in_tree(0); cursor.next()) {
    if (duplicates && std::exchange(previous, cursor.key()) == cursor.key()) continue;
    on_key(cursor.key(), cursor);
  }
}

Census::Census(const container::Walk& walk) {
  Family* family = nullptr;
  for_each_key(walk, [&](Bytes key, const container::RecordCursor& cursor) {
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
    ++family->count;
    family->lowest = std::min(family->lowest, numbered->number);
    family->highest = std::max(family->highest, numbered->number);
    family->fewest_digits = std::min(family->fewest_digits, digits.size());
    if (digits.size() > 1 && digits[0] == '0') family->padded_to = std::max(family->padded_to, digits.size());
  });
}

}  // namespace dsverify::conventions
